# libperfdecode as its users get it: shared and static, with only the public functions in view.
set(archives $<TARGET_FILE:pd_decoder> $<TARGET_FILE:pd_vocabulary> $<TARGET_FILE:pd_common>)

# An archive cannot hide a symbol from other programs while its own members share it. So the members
# are first linked into one object, whose internal symbols can then be made local.
add_custom_command(
  OUTPUT perfdecode.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--force-group-allocation,--whole-archive ${archives}
          -o perfdecode.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden perfdecode.o
  DEPENDS pd_decoder pd_vocabulary pd_common
  VERBATIM)

add_library(perfdecode_static STATIC perfdecode.o)
add_library(perfdecode_shared SHARED perfdecode.o)
add_dependencies(perfdecode_shared perfdecode_static) # so that the object is made only once
add_dependencies(product perfdecode_shared)
set_target_properties(perfdecode_static perfdecode_shared PROPERTIES OUTPUT_NAME perfdecode
                                                                     LINKER_LANGUAGE C)

# The soname changes only if a program built against an earlier version would break.
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/perfdecode.map)
set_target_properties(perfdecode_shared PROPERTIES SOVERSION 0 VERSION ${PROJECT_VERSION}
                      LIBRARY_OUTPUT_DIRECTORY shared LINK_DEPENDS ${version_script})
target_link_options(perfdecode_shared PRIVATE "LINKER:--version-script=${version_script}")
target_link_libraries(perfdecode_shared PRIVATE zstd z lzma iberty)

# The paths in a pkg-config file are relative to it, so that an installed tree can be moved. Outside
# /usr, the dynamic loader has to be told where the library is.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  set(pc_run_path "-Wl,-rpath,\${libdir}")
endif()
foreach(name perfdecode.pc perfdecode-static.pc)
  configure_file(${name}.in ${name} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
install(TARGETS perfdecode_static perfdecode_shared)
install(DIRECTORY include/perfdecode TYPE INCLUDE)
