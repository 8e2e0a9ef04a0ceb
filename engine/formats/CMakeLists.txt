jitscope_library(formats PUBLIC jitscope_graph)
