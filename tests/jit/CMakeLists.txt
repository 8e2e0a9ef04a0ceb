jitscope_tests(jit LINK jitscope_jit)

# Narrower vectors, and the blocked image layouts that oneDNN uses with them.
foreach(isa IN ITEMS AVX2 SSE41)
    foreach(suite IN ITEMS random_graphs_test products_test)
        add_test(NAME jit.${suite}.${isa} COMMAND test_jit ${suite})
        set_tests_properties(jit.${suite}.${isa} PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${isa})
    endforeach()
endforeach()
