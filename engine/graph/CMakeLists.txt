jitscope_library(graph PUBLIC Threads::Threads PRIVATE absl::flat_hash_map nlohmann_json::nlohmann_json)

set(op_table ${PROJECT_SOURCE_DIR}/resources/ops/ops.tsv)
jitscope_embed(jitscope_graph opTable ${op_table})
jitscope_embed(jitscope_graph opCategoryTable ${PROJECT_SOURCE_DIR}/resources/ops/categories.txt)

# The first column of the table becomes the constants of `ops`.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${op_table})
file(READ ${op_table} op_names)
string(REGEX REPLACE "\t[^\n]*" "," op_names "${op_names}")
string(REGEX MATCHALL "," commas "${op_names}")
list(LENGTH commas op_count)
string(REGEX REPLACE "([A-Za-z0-9_]+)" "\"\\1\"" quoted_names "${op_names}")
configure_file(${PROJECT_SOURCE_DIR}/resources/cmake/builtin_ops.h.in generated/builtin_ops.h @ONLY)
file(CONFIGURE OUTPUT generated/builtin_op_names.inc CONTENT "${quoted_names}")
target_include_directories(jitscope_graph SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
