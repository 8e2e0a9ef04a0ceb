if(JITSCOPE_WINDOW)
    jitscope_shared_header(jitscope_canvas_test_header LINK Qt6::Test Qt6::Widgets OPTIONS -O0
        HEADERS <QApplication> <QTemporaryDir> <QTest> <QTreeView>)
    jitscope_tests(canvas HEADER jitscope_canvas_test_header LINK jitscope_ui)
    target_sources(test_canvas PRIVATE ../support/window_main.cpp)
    add_dependencies(test_canvas jitscope)
endif()
