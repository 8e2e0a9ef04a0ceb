jitscope_tests(graph)
