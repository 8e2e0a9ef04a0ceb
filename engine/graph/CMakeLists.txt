jitscope_library(graph PUBLIC Threads::Threads PRIVATE absl::flat_hash_map nlohmann_json::nlohmann_json)
jitscope_embed(jitscope_graph opTable ${PROJECT_SOURCE_DIR}/resources/ops/ops.tsv)
jitscope_embed(jitscope_graph opCategoryTable ${PROJECT_SOURCE_DIR}/resources/ops/categories.txt)
