jitscope_library(cluster PUBLIC jitscope_scopes absl::inlined_vector PRIVATE absl::flat_hash_map)
