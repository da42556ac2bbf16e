# Each targets/NAME.c becomes fuzz_NAME. The compiler and its flags bring the instrumentation.
set(PD_FUZZ_ENGINE "" CACHE STRING "The engine's link flag or archive; empty replays files")

file(GLOB support_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/support/*.c)
file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.c mutator/*.c)
list(FILTER harness_sources EXCLUDE REGEX "/(replay|seeds|libfuzzer|afl)\\.c$")

# OSS-Fuzz has no cmocka, and a helper that needs it is of no use to a target.
foreach(source ${support_sources})
  file(STRINGS ${source} needs_cmocka REGEX "support/unit.h")
  if(NOT needs_cmocka)
    list(APPEND harness_sources ${source})
  endif()
endforeach()

add_library(fuzz_harness STATIC ${harness_sources})
target_include_directories(fuzz_harness PUBLIC . ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests
                                               ${PROJECT_SOURCE_DIR}/decoder)
target_compile_options(fuzz_harness PUBLIC -Wall -Wextra)
target_compile_definitions(fuzz_harness PUBLIC PD_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               _FILE_OFFSET_BITS=64)
target_link_libraries(fuzz_harness PUBLIC libperfdecode)

if(PD_FUZZ_ENGINE)
  enable_language(CXX) # the engines are C++
  add_library(fuzz_entry OBJECT mutator/libfuzzer.c)
  if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    target_compile_options(fuzz_harness PRIVATE
      -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/harness/uninstrumented.txt)
  endif()
else()
  add_library(fuzz_entry OBJECT harness/replay.c)
  add_executable(write_seeds harness/seeds.c)
  target_link_libraries(write_seeds PRIVATE fuzz_harness)
  # afl-fuzz loads this into itself, so it comes from the build that has no instrumentation.
  add_library(afl_mutator MODULE EXCLUDE_FROM_ALL mutator/afl.c)
  target_link_libraries(afl_mutator PRIVATE fuzz_harness)
endif()
target_link_libraries(fuzz_entry PRIVATE fuzz_harness)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  # A target for code outside the library names it in its `fuzz:` line: sources=cli/a.c,cli/b.c
  file(STRINGS ${source} extra_sources REGEX "fuzz: .*sources=")
  string(REGEX REPLACE ".*sources=([^ ]*).*" "\\1" extra_sources "${extra_sources}")
  string(REPLACE "," ";" extra_sources "${extra_sources}")
  list(TRANSFORM extra_sources PREPEND ${PROJECT_SOURCE_DIR}/)

  add_executable(fuzz_${name} ${source} ${extra_sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_entry fuzz_harness ${PD_FUZZ_ENGINE})
  if(PD_FUZZ_ENGINE)
    set_target_properties(fuzz_${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  add_dependencies(fuzzers fuzz_${name})
endforeach()
