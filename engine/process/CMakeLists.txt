jitscope_library(process PUBLIC jitscope_graph)
