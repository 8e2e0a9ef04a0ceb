jitscope_tests(runtime LINK jitscope_measure)
add_dependencies(test_runtime jitscope)
