jitscope_ui_library(window PUBLIC jitscope_panels jitscope_tools jitscope_live)
set_source_files_properties(main_window_menus.cpp PROPERTIES COMPILE_DEFINITIONS JITSCOPE_VERSION="${PROJECT_VERSION}")

set(folder ${PROJECT_SOURCE_DIR}/resources/examples)
file(GLOB examples CONFIGURE_DEPENDS ${folder}/*.pbtxt ${folder}/*.jitscope)
qt_add_resources(jitscope_window examples PREFIX /examples BASE ${folder} FILES ${examples})

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*.png)
qt_add_resources(jitscope_window manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR}
    FILES ${PROJECT_SOURCE_DIR}/README.md ${pages})
