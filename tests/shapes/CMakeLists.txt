jitscope_tests(shapes LINK jitscope_prepare)
