jitscope_ui_library(canvas PUBLIC jitscope_document jitscope_layout PRIVATE Qt6::Svg)
