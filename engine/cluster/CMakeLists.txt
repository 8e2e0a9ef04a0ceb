jitscope_library(cluster PUBLIC jitscope_scopes PRIVATE absl::flat_hash_map)
