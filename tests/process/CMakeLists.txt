jitscope_tests(process LINK jitscope_process)
