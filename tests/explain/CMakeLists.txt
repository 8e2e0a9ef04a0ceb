jitscope_tests(explain LINK jitscope_analysis)
add_dependencies(test_explain jitscope)
