jitscope_tests(cluster LINK jitscope_cluster)
