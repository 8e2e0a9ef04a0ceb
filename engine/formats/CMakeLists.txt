# From release 22 on, only its own package knows which parts of Abseil it needs. Debian 12 does not ship that package.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
    find_package(Protobuf REQUIRED)
endif()
find_package(ZLIB REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

set(schema_folder ${PROJECT_SOURCE_DIR}/resources/proto)
set(generated_folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_folder})
# Protocol Buffers ends a process that has two schemas of one path, and users of the library may have a graph.proto.
file(GLOB schemas CONFIGURE_DEPENDS ${schema_folder}/jitscope/*.proto)
foreach(schema IN LISTS schemas)
    cmake_path(GET schema STEM name)
    list(APPEND generated ${generated_folder}/jitscope/${name}.pb.cc ${generated_folder}/jitscope/${name}.pb.h)
endforeach()
add_custom_command(OUTPUT ${generated} DEPENDS ${schemas} VERBATIM
    COMMAND protobuf::protoc --proto_path=${schema_folder} --cpp_out=${generated_folder} ${schemas})

# The generated classes see only small messages and exports, so they are built for a short compile.
add_library(jitscope_schemas STATIC ${generated})
target_include_directories(jitscope_schemas SYSTEM PUBLIC ${generated_folder})
target_link_libraries(jitscope_schemas PUBLIC protobuf::libprotobuf)
target_compile_options(jitscope_schemas PRIVATE -w $<$<CONFIG:Release>:-O1>)

jitscope_library(formats PUBLIC jitscope_graph jitscope_process
    PRIVATE jitscope_schemas ZLIB::ZLIB absl::flat_hash_map ${MINIZIP_LIBRARY} PkgConfig::ICU)
