# Its pkg-config file adds compiler flags that would not match the precompiled header.
find_library(RE2_LIBRARY re2 REQUIRED)
jitscope_library(scopes PUBLIC jitscope_formats PRIVATE ${RE2_LIBRARY} absl::flat_hash_map nlohmann_json::nlohmann_json)
jitscope_embed(jitscope_scopes gpuKernelTable ${PROJECT_SOURCE_DIR}/resources/ops/gpu_kernels.txt)
