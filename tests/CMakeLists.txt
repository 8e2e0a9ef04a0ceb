find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
# Qt defines the paths of each test program, which would keep them from sharing a precompiled header.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# Tests spend their time in the libraries, so they are built for a short compile.
jitscope_shared_header(jitscope_test_header HEADERS <QTemporaryDir> <QTest> <random> LINK Qt6::Test OPTIONS -O0)

add_library(jitscope_test_support STATIC support/test.cpp support/engine_main.cpp support/node_text.cpp
    support/program.cpp)
target_compile_options(jitscope_test_support PUBLIC -O0)
target_link_libraries(jitscope_test_support PUBLIC Qt6::Test jitscope_graph)
set_source_files_properties(support/test.cpp PROPERTIES COMPILE_DEFINITIONS JITSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
jitscope_use_header(jitscope_test_support jitscope_test_header)

# The suites of these folders start threads. They carry the label "threaded", which the preset "threads" runs.
set(threaded_folders canvas jit kernels runtime window)
add_custom_target(threaded_tests)

# Builds the current folder into the program test_NAME, and gives CTest one test for each of its *_test.cpp files.
# A folder that needs a QApplication has its own main() and passes its own precompiled HEADER.
function(jitscope_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "HEADER" "LINK;ENVIRONMENT")
    if(NOT ARG_HEADER)
        set(ARG_HEADER jitscope_test_header)
    endif()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
    add_executable(test_${name} ${sources})
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    jitscope_use_moc(test_${name})
    target_link_libraries(test_${name} PRIVATE jitscope_test_support ${ARG_LINK})
    jitscope_use_header(test_${name} ${ARG_HEADER})
    set(labels "")
    if(name IN_LIST threaded_folders)
        set(labels threaded)
        add_dependencies(threaded_tests test_${name})
    endif()
    if(JITSCOPE_SANITIZERS MATCHES "thread")
        set(plain_clone ${PROJECT_SOURCE_DIR}/tests/sanitizers/plain_clone.cpp)
        target_sources(test_${name} PRIVATE ${plain_clone})
        set_source_files_properties(${plain_clone} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
    list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM suite)
        add_test(NAME ${name}.${suite} COMMAND test_${name} ${suite})
        set_tests_properties(${name}.${suite} PROPERTIES ENVIRONMENT "${ARG_ENVIRONMENT}" LABELS "${labels}")
    endforeach()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
