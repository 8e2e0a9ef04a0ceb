# LLVM's C interface compiles in no time, and its own CMake package would ask for libraries that we do not use.
find_path(LLVM_C_INCLUDE_DIR llvm-c/LLJIT.h HINTS /usr/lib/llvm-19/include PATH_SUFFIXES llvm19 REQUIRED)
find_library(LLVM_LIBRARY NAMES LLVM-19 LLVM HINTS /usr/lib/llvm-19/lib REQUIRED)

jitscope_library(jit PUBLIC jitscope_runtime PRIVATE ${LLVM_LIBRARY})
target_include_directories(jitscope_jit SYSTEM PRIVATE ${LLVM_C_INCLUDE_DIR})
