jitscope_tests(runtime LINK jitscope_runtime)
add_dependencies(test_runtime jitscope)
