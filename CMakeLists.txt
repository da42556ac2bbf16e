cmake_minimum_required(VERSION 3.18)

file(STRINGS decoder/include/perfdecode/host.h version REGEX "define PD_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(perfdecode VERSION ${version} LANGUAGES C)

include(GNUInstallDirs)
include(cmake/ccache.cmake)
include(cmake/flags.cmake)

# What `./build.sh` builds. Each executable that users run adds itself.
add_custom_target(product)

add_subdirectory(common)
add_subdirectory(decoder)

option(PD_FUZZ "Build the library and the fuzz targets alone, which needs no libseccomp" OFF)
if(NOT PD_FUZZ)
  add_subdirectory(job)
  add_subdirectory(web)
  add_subdirectory(sandbox)
  add_subdirectory(cli)
  add_subdirectory(service)
  include(packaging/install.cmake)
endif()

option(PD_TESTS "Build the tests" OFF)
if(PD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PD_TESTS OR PD_FUZZ)
  add_subdirectory(fuzzers)
endif()

option(PD_CROSS_TESTS "With PD_FUZZ: also build the library's own unit tests, for another CPU" OFF)
if(PD_CROSS_TESTS)
  add_subdirectory(tests/cross)
endif()
