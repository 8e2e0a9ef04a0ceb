jitscope_tests(app LINK jitscope_formats)
add_dependencies(test_app jitscope)
