# What `cmake --install` adds to the library. Each executable looks for the other at this distance.
install(TARGETS perfdecode DESTINATION bin)
install(TARGETS perfdecode-serve DESTINATION libexec/perfdecode)
install(FILES ${PROJECT_BINARY_DIR}/job/perfdecode.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/job/completion.bash RENAME perfdecode
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE NOTICES.md README.md SECURITY.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
