if(JITSCOPE_SANITIZERS MATCHES "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # In this library, it reaches every program that uses OpenMP.
    target_sources(jitscope_kernels PRIVATE openmp_order.cpp)
endif()
