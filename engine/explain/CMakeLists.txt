jitscope_library(explain PUBLIC jitscope_predict PRIVATE jitscope_kernels ${RE2_LIBRARY})
jitscope_embed(jitscope_explain codeTable ${PROJECT_SOURCE_DIR}/resources/findings/codes.txt)
jitscope_embed(jitscope_explain remedyTable ${PROJECT_SOURCE_DIR}/resources/findings/remedies.txt)
