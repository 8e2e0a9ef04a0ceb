# A comma would split the argument of a generator expression.
string(REPLACE "," " " sanitizers "${JITSCOPE_SANITIZERS}")
jitscope_tests(limits LINK jitscope_formats)
add_dependencies(test_limits jitscope)
set_source_files_properties(capped_program.cpp PROPERTIES COMPILE_DEFINITIONS
    "JITSCOPE_HAS_WINDOW=$<BOOL:${JITSCOPE_WINDOW}>;JITSCOPE_IS_SANITIZED=$<BOOL:${sanitizers}>")
