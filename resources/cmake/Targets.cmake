# Helpers that define the project's libraries.

# Defines a target that exists for its precompiled header. Others share it through jitscope_use_header().
function(jitscope_shared_header name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "HEADERS;LINK;OPTIONS")
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE ${ARG_LINK})
    target_compile_options(${name} PRIVATE ${ARG_OPTIONS})
    target_precompile_headers(${name} PRIVATE ${JITSCOPE_STANDARD_HEADERS} ${ARG_HEADERS})
endfunction()

function(jitscope_use_header target header)
    target_precompile_headers(${target} REUSE_FROM ${header})
endfunction()

# Defines the static library jitscope_NAME from the sources in and below the current folder.
function(jitscope_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "HEADER" "PUBLIC;PRIVATE")
    if(NOT ARG_HEADER)
        set(ARG_HEADER jitscope_engine_header)
    endif()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    add_library(jitscope_${name} STATIC ${sources})
    target_include_directories(jitscope_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(jitscope_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
    jitscope_use_header(jitscope_${name} ${ARG_HEADER})
endfunction()

# CMake runs moc again only for changes to the files that it saw last time, so it would miss a new one that a glob found.
function(jitscope_use_moc target)
    set_target_properties(${target} PROPERTIES AUTOMOC ON)
    file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/${target}_autogen/timestamp)
endfunction()

# Builds a file into a target. Read it through: namespace jitscope::embedded { std::string_view NAME(); }
function(jitscope_embed target name file)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
    configure_file(${PROJECT_SOURCE_DIR}/resources/cmake/embedded.cpp.in ${source} @ONLY)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_PRECOMPILE_HEADERS ON)
    target_sources(${target} PRIVATE ${source})
endfunction()

set(JITSCOPE_STANDARD_HEADERS <algorithm> <array> <chrono> <cmath> <cstring> <filesystem> <functional> <map> <memory>
    <mutex> <numeric> <optional> <set> <span> <stop_token> <string> <unordered_map> <unordered_set> <variant> <vector>)
jitscope_shared_header(jitscope_engine_header)
