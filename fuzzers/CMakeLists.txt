# Each targets/NAME.c becomes fuzz_NAME. The compiler and its flags bring the instrumentation.
set(PD_FUZZ_ENGINE "" CACHE STRING "The engine's link flag or archive; empty replays files")

# Flags that take something out of the instrumentation, where the build has it.
set(PD_NO_COVERAGE "")
set(PD_NO_COMPARISON_HOOKS "")
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  set(ignored ${CMAKE_CURRENT_SOURCE_DIR}/harness/uninstrumented.txt)
  if(CMAKE_GENERATOR STREQUAL Ninja) # ccache does not make this flag's path relative by itself
    file(RELATIVE_PATH ignored ${PROJECT_BINARY_DIR} ${ignored})
  endif()
  set(PD_NO_COVERAGE -fsanitize-coverage-ignorelist=${ignored})
  set(PD_NO_COMPARISON_HOOKS -fno-sanitize-coverage=trace-cmp)
endif()
include(libraries.cmake)
target_compile_options(pd_decoder PRIVATE ${PD_NO_COVERAGE})
target_compile_options(pd_common PRIVATE ${PD_NO_COVERAGE})

# At the usual -O1, each read of the cursor stays a call, with a stack frame that ASan must poison.
if(PD_FUZZ_ENGINE AND CMAKE_C_FLAGS MATCHES "-O1" AND NOT CMAKE_C_FLAGS MATCHES "-O0")
  target_compile_options(pd_decoder PRIVATE -O2)
  target_compile_options(pd_common PRIVATE -O2)
endif()

# These loop over every byte or item, and compare nothing that an engine could learn to match.
set(common ${PROJECT_SOURCE_DIR}/common)
set(decoder ${PROJECT_SOURCE_DIR}/decoder)
set_source_files_properties(
  ${common}/byte_writer.c ${common}/escape.c ${decoder}/base/allocate.c ${decoder}/base/budget.c
  ${decoder}/base/hash_index.c ${decoder}/base/problems.c ${decoder}/base/vector.c
  ${decoder}/container/data_range.c ${decoder}/container/identify.c ${decoder}/container/unclaimed.c
  ${decoder}/framing/frame.c ${decoder}/framing/window.c ${decoder}/reader/reader.c
  ${decoder}/reader/salvage.c ${decoder}/reader/tally.c ${decoder}/records/types.c
  ${decoder}/symbols/by_start.c ${decoder}/timeline/queue.c ${decoder}/writers/format/out.c
  DIRECTORY ${common} ${decoder} PROPERTIES COMPILE_OPTIONS "${PD_NO_COMPARISON_HOOKS}")

if(NOT TARGET test_support) # then only the helpers that need no cmocka, which OSS-Fuzz lacks
  set(support ${PROJECT_SOURCE_DIR}/tests/support)
  file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS ${support}/*.c)
  list(FILTER support_sources EXCLUDE REGEX /support/inputs/workloads/)
  add_library(test_support STATIC)
  foreach(source ${support_sources})
    file(STRINGS ${source} needs_cmocka REGEX "/(unit|wording)\\.h")
    if(NOT needs_cmocka)
      target_sources(test_support PRIVATE ${source})
    endif()
  endforeach()
  target_include_directories(test_support PUBLIC ${support}/.. ${PROJECT_SOURCE_DIR}/decoder)
  target_compile_options(test_support PRIVATE ${PD_NO_COVERAGE})
  target_link_libraries(test_support PUBLIC pd_decoder)
endif()

include(limits.cmake)
add_library(fuzz_harness STATIC
  harness/generate_call_frames.c harness/generate_elf.c harness/generate_program.c
  harness/input.c harness/lean.c harness/members.c harness/profiles.c harness/sums.c harness/run.c
  harness/symbol_files.c
  mutator/container.c mutator/limits.c mutator/mutator.c mutator/records.c mutator/values.c)
target_include_directories(fuzz_harness PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuzz_harness PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_compile_options(fuzz_harness PRIVATE ${PD_NO_COVERAGE})
if(CMAKE_C_FLAGS MATCHES "implicit-conversion") # only the product is written to -Wconversion
  target_compile_options(test_support PUBLIC -fno-sanitize=implicit-conversion)
endif()
target_link_libraries(fuzz_harness PUBLIC test_support)

if(PD_FUZZ_ENGINE)
  enable_language(CXX) # the engines are C++
  add_library(fuzz_entry OBJECT mutator/libfuzzer.c)
  target_compile_options(fuzz_entry PRIVATE ${PD_NO_COVERAGE})
  if(CMAKE_C_FLAGS MATCHES "-fsanitize=memory")
    target_sources(fuzz_entry PRIVATE harness/msan_input.c)
    target_link_options(fuzz_entry INTERFACE
      LINKER:--wrap=LLVMFuzzerTestOneInput,--wrap=fstat64,--wrap=scandirat64)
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

# With this, a test shows that the sanitizer of a fuzzing build sees into our allocators.
add_executable(overstep EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/fuzz/overstep.c)
target_link_libraries(overstep PRIVATE test_support)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${targets})
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  # A target for code outside the library names it in its `fuzz:` line: sources=cli/a.c,cli/b.c
  file(STRINGS ${source} extra_sources REGEX "fuzz: .*sources=")
  list(TRANSFORM extra_sources REPLACE ".*sources=([^ ]*).*" "\\1")
  string(REPLACE "," ";" extra_sources "${extra_sources}")
  list(TRANSFORM extra_sources PREPEND ${PROJECT_SOURCE_DIR}/)

  add_executable(fuzz_${name} ${source} ${extra_sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_entry fuzz_harness ${PD_FUZZ_ENGINE})
  if(PD_FUZZ_ENGINE)
    set_target_properties(fuzz_${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  add_dependencies(fuzzers fuzz_${name})
endforeach()

# The unpacker replaces the first two functions, and its target the others.
target_link_libraries(fuzz_unpack PRIVATE archive bz2 lzma z zstd)
target_link_options(fuzz_unpack PRIVATE
  LINKER:--wrap=iconv_open,--wrap=nl_langinfo,--wrap=malloc,--wrap=calloc,--wrap=free)
