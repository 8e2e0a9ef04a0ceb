set(JITSCOPE_UI_OPTIONS $<$<CONFIG:Release>:-O1> CACHE INTERNAL "Widgets spend their time inside Qt")
jitscope_shared_header(jitscope_ui_header LINK Qt6::Widgets OPTIONS ${JITSCOPE_UI_OPTIONS}
    HEADERS <QAbstractItemModel> <QAction> <QApplication> <QBoxLayout> <QLabel> <QMouseEvent> <QPainter> <QPainterPath>
            <QTimer> <QTreeView> <QWidget>)

# Defines jitscope_NAME from the current folder, with moc and the precompiled Qt header.
function(jitscope_ui_library name)
    jitscope_library(${name} HEADER jitscope_ui_header ${ARGN})
    target_link_libraries(jitscope_${name} PUBLIC Qt6::Widgets)
    target_compile_options(jitscope_${name} PRIVATE ${JITSCOPE_UI_OPTIONS})
    jitscope_use_moc(jitscope_${name})
    target_link_libraries(jitscope_ui INTERFACE jitscope_${name})
endfunction()

add_library(jitscope_ui INTERFACE)
# From the bottom layer up.
foreach(layer IN ITEMS document layout canvas tools panels window)
    add_subdirectory(${layer})
endforeach()
