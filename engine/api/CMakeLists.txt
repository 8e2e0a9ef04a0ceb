# libjitscope holds the layers that it needs, so its users need none of our dependencies' headers. Of the kernels it
# has only those that fold constants, and so no OpenMP, oneDNN or LLVM.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
file(GLOB public_headers CONFIGURE_DEPENDS include/jitscope/*.h)
set(exported ${CMAKE_CURRENT_SOURCE_DIR}/exported.map)

add_library(jitscope_api SHARED ${sources})
target_sources(jitscope_api PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
target_compile_features(jitscope_api PUBLIC cxx_std_17)
target_link_libraries(jitscope_api PRIVATE jitscope_analysis)
target_link_options(jitscope_api PRIVATE LINKER:--as-needed LINKER:--version-script=${exported})
jitscope_use_header(jitscope_api jitscope_engine_header)
set_target_properties(jitscope_api PROPERTIES OUTPUT_NAME jitscope EXPORT_NAME Engine LINK_DEPENDS ${exported}
    VERSION ${PROJECT_VERSION} SOVERSION 0)
