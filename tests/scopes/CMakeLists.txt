jitscope_tests(scopes LINK jitscope_predict)
