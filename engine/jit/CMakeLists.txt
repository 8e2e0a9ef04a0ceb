# LLVM's C interface compiles in no time, and its own CMake package would ask for libraries that we do not use.
# Debian keeps each version in a folder of its own. The newest counts, and the library is the one beside the headers.
file(GLOB debian_llvms /usr/lib/llvm-*/include)
list(SORT debian_llvms COMPARE NATURAL ORDER DESCENDING)
find_path(LLVM_C_INCLUDE_DIR llvm-c/LLJIT.h HINTS ${debian_llvms} REQUIRED)
find_library(LLVM_LIBRARY LLVM PATHS ${LLVM_C_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH REQUIRED)

jitscope_library(jit PUBLIC jitscope_runtime PRIVATE ${LLVM_LIBRARY})
target_include_directories(jitscope_jit SYSTEM PRIVATE ${LLVM_C_INCLUDE_DIR})
