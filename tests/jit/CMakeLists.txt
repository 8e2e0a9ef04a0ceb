jitscope_tests(jit LINK jitscope_jit)

# Narrower vectors, and the blocked image layouts that oneDNN uses with them.
foreach(isa IN ITEMS AVX2 SSE41)
    add_test(NAME jit.random_graphs_test.${isa} COMMAND test_jit random_graphs_test)
    set_tests_properties(jit.random_graphs_test.${isa} PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${isa})
endforeach()
