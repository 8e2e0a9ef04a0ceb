if(JITSCOPE_SANITIZERS)
    set(flags -fsanitize=${JITSCOPE_SANITIZERS})
endif()
jitscope_tests(install LINK jitscope_formats
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=-Wall -Wextra -Werror ${flags}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}")
add_dependencies(test_install installable)
# Each `cmake --install` rewrites the build's list of installed files.
set_tests_properties(install.completion_test install.installed_test PROPERTIES RESOURCE_LOCK install_manifest)
