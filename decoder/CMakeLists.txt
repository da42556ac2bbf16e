file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(libperfdecode STATIC ${sources} $<TARGET_OBJECTS:pd_common>)
set_target_properties(libperfdecode PROPERTIES OUTPUT_NAME perfdecode)
target_include_directories(libperfdecode PUBLIC include ${PROJECT_SOURCE_DIR} PRIVATE .)
target_compile_options(libperfdecode PRIVATE ${PD_WARNINGS})
target_link_libraries(libperfdecode PUBLIC zstd z iberty)

# The paths in the pkg-config file are relative to it, so that an installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(perfdecode.pc.in perfdecode.pc @ONLY)
install(TARGETS libperfdecode ARCHIVE)
install(DIRECTORY include/perfdecode TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfdecode.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
