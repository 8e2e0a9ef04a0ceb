jitscope_tests(predict LINK jitscope_runtime)
