# What `cmake --install` installs. The target `installable` builds all of it, and no tests.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(data ${CMAKE_INSTALL_DATADIR})
set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/jitscope)
set(generated ${PROJECT_BINARY_DIR}/generated)

install(TARGETS jitscope)
install(DIRECTORY resources/examples DESTINATION ${data}/jitscope)
install(FILES README.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents} FILES_MATCHING PATTERN *.md PATTERN *.png PATTERN *.svg)

# The program writes its own manual page and completions.
file(MAKE_DIRECTORY ${generated})
set(descriptions ${generated}/jitscope.1.gz ${generated}/jitscope.bash ${generated}/_jitscope ${generated}/jitscope.fish)
add_custom_command(OUTPUT ${descriptions} DEPENDS jitscope WORKING_DIRECTORY ${generated} VERBATIM
    COMMENT "Writing the manual page and the completions"
    COMMAND jitscope __generate man > jitscope.1
    COMMAND gzip -9nf jitscope.1
    COMMAND jitscope __generate bash > jitscope.bash
    COMMAND jitscope __generate zsh > _jitscope
    COMMAND jitscope __generate fish > jitscope.fish)
install(FILES ${generated}/jitscope.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/jitscope.bash DESTINATION ${data}/bash-completion/completions RENAME jitscope)
install(FILES ${generated}/jitscope.fish DESTINATION ${data}/fish/vendor_completions.d)
# Debian's zsh looks in site-functions under /usr/local, but only in vendor-completions under /usr.
install(CODE "set(zsh_folder site-functions)
    if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
        set(zsh_folder vendor-completions)
    endif()")
install(FILES ${generated}/_jitscope DESTINATION "${data}/zsh/\${zsh_folder}")

if(JITSCOPE_WINDOW)
    install(FILES resources/desktop/jitscope.desktop DESTINATION ${data}/applications)
    install(FILES resources/desktop/jitscope.metainfo.xml DESTINATION ${data}/metainfo)
    install(FILES resources/desktop/mime_types.xml DESTINATION ${data}/mime/packages RENAME jitscope.xml)
    install(FILES resources/icons/jitscope.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
endif()

# The library has no public dependencies, so its exported target is the whole package.
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Jitscope)
install(TARGETS jitscope_api EXPORT Jitscope FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT Jitscope NAMESPACE Jitscope:: FILE JitscopeConfig.cmake DESTINATION ${package})
write_basic_package_version_file(${generated}/JitscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/JitscopeConfigVersion.cmake DESTINATION ${package})

add_custom_target(installable ALL DEPENDS ${descriptions})
add_dependencies(installable jitscope jitscope_api)
