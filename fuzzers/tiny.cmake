# The tiny build: see PD_OR_TINY in common/compiler.h. A twin is linked with the ordinary libraries,
# behind new objects of only those sources that depend on a tiny value.
set(depends_on_tiny PD_OR_TINY)
file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/common/*.h ${PROJECT_SOURCE_DIR}/decoder/*.h
                          ${PROJECT_SOURCE_DIR}/sandbox/unpacker/*.h *.h)
foreach(header ${headers})
  file(STRINGS ${header} lines REGEX " = PD_OR_TINY")
  string(REGEX MATCHALL "[A-Z0-9_]+ = PD_OR_TINY" definitions "${lines}")
  list(TRANSFORM definitions REPLACE " = .*" "")
  list(APPEND depends_on_tiny ${definitions})
endforeach()
list(JOIN depends_on_tiny "|" depends_on_tiny)

# Makes LIBRARY_tiny, with the same settings.
function(add_tiny_objects library)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  add_library(${library}_tiny OBJECT)
  foreach(source ${sources})
    get_filename_component(source ${source} ABSOLUTE BASE_DIR ${folder})
    file(STRINGS ${source} uses REGEX "${depends_on_tiny}" LIMIT_COUNT 1)
    if(uses)
      target_sources(${library}_tiny PRIVATE ${source})
    endif()
    if(PD_FUZZ_ENGINE) # elsewhere, configuring again after each edit would cost too much
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    endif()
  endforeach()
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${library}_tiny PROPERTY ${property} $<TARGET_PROPERTY:${library},${property}>)
  endforeach()
  target_compile_definitions(${library}_tiny PRIVATE PD_TINY_BUILD)
endfunction()
