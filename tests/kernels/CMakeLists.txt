jitscope_tests(kernels LINK jitscope_jit)

# kernels.ops_test is the op suite on CPU.
add_test(NAME kernels.ops_test.XLA_CPU COMMAND test_kernels ops_test -silent)
set_tests_properties(kernels.ops_test.XLA_CPU PROPERTIES ENVIRONMENT JITSCOPE_OPS_DEVICE=XLA_CPU)

# The kernels again, as on older processors.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    foreach(level IN ITEMS AVX2 SSE41)
        foreach(suite IN ITEMS ops_test large_tensors_test)
            add_test(NAME kernels.${suite}.${level} COMMAND test_kernels ${suite} -silent)
            set_tests_properties(kernels.${suite}.${level} PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${level})
        endforeach()
    endforeach()
endif()
