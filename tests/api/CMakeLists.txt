jitscope_tests(api LINK jitscope_api)
add_dependencies(test_api jitscope)
