find_package(OpenMP REQUIRED COMPONENTS CXX)
# oneDNN's own CMake package asks for the OpenCL headers, which the CPU engine does not need.
find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(ONEDNN_LIBRARY dnnl REQUIRED)

find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
find_path(FARMHASH_INCLUDE_DIR farmhash.h REQUIRED)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)

# Without errno and traps, the compiler can turn the branches of a loop into vector selects. NaN keeps its meaning.
set(options -fno-math-errno -fno-trapping-math)
jitscope_shared_header(jitscope_kernels_header HEADERS <complex> LINK OpenMP::OpenMP_CXX
    # RE2 brings this to the kernels, and Clang refuses a header that was compiled without it.
    OPTIONS ${options} $<$<CXX_COMPILER_ID:Clang>:-pthread>)
jitscope_library(kernels HEADER jitscope_kernels_header PUBLIC jitscope_graph
    PRIVATE OpenMP::OpenMP_CXX ${ONEDNN_LIBRARY} Eigen3::Eigen PkgConfig::RE2 absl::strings absl::flat_hash_map
        jitscope_formats PkgConfig::ICU ${FARMHASH_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(jitscope_kernels SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR} ${FARMHASH_INCLUDE_DIR})
target_compile_options(jitscope_kernels PRIVATE ${options})
