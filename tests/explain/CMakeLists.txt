jitscope_tests(explain LINK jitscope_analysis ENVIRONMENT "JITSCOPE_PROGRAM=$<TARGET_FILE:jitscope>")
