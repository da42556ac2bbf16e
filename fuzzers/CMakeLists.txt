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
  DIRECTORY ${common} ${decoder} . PROPERTIES COMPILE_OPTIONS "${PD_NO_COMPARISON_HOOKS}")

if(NOT TARGET pd_job) # then only the tables of options and their parsers
  set(sources lookup quantities request table values words)
  list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/job/\\0.c")
  add_library(pd_job STATIC ${sources})
  target_compile_definitions(pd_job PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
  target_link_libraries(pd_job PUBLIC pd_vocabulary)
endif()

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
  target_link_libraries(test_support PUBLIC pd_decoder pd_job)
endif()

include(limits.cmake)
file(GLOB sources CONFIGURE_DEPENDS harness/*.c harness/symbols/*.c mutator/*.c)
list(FILTER sources EXCLUDE REGEX "/(afl|boundaries|libfuzzer|msan_input|replay|seeds).c$")
add_library(fuzz_harness STATIC ${sources} ${PROJECT_SOURCE_DIR}/sandbox/worker/inflater.c)
target_include_directories(fuzz_harness PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuzz_harness PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_compile_options(fuzz_harness PRIVATE ${PD_NO_COVERAGE})
if(CMAKE_C_FLAGS MATCHES "implicit-conversion") # only the product is written to -Wconversion
  target_compile_options(test_support PUBLIC -fno-sanitize=implicit-conversion)
endif()
target_link_libraries(fuzz_harness PUBLIC test_support deflate)

if(PD_FUZZ_ENGINE)
  enable_language(CXX) # the engines are C++
  add_library(fuzz_entry OBJECT mutator/libfuzzer.c)
  target_compile_options(fuzz_entry PRIVATE ${PD_NO_COVERAGE})
  if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    target_sources(fuzz_entry PRIVATE mutator/boundaries.c)
    set_source_files_properties(mutator/boundaries.c PROPERTIES COMPILE_OPTIONS -O2)
    foreach(hook cmp1 cmp2 cmp4 cmp8 const_cmp1 const_cmp2 const_cmp4 const_cmp8)
      target_link_options(fuzz_entry INTERFACE LINKER:--wrap=__sanitizer_cov_trace_${hook})
    endforeach()
  endif()
  if(CMAKE_C_FLAGS MATCHES "-fsanitize=memory")
    target_sources(fuzz_entry PRIVATE harness/msan_input.c)
    target_link_options(fuzz_entry INTERFACE
      LINKER:--wrap=LLVMFuzzerTestOneInput,--wrap=fstat64,--wrap=scandirat64)
  endif()
else()
  add_library(fuzz_entry OBJECT harness/replay.c)
  add_executable(write_seeds harness/seeds.c)
  target_link_libraries(write_seeds PRIVATE fuzz_harness)
  add_executable(write_dwarf ${PROJECT_SOURCE_DIR}/tests/oracle/write_dwarf.c)
  target_link_libraries(write_dwarf PRIVATE fuzz_harness)
  # afl-fuzz loads this into itself, so it comes from the build that has no instrumentation.
  add_library(afl_mutator MODULE EXCLUDE_FROM_ALL mutator/afl.c)
  target_link_libraries(afl_mutator PRIVATE fuzz_harness)
endif()
target_link_libraries(fuzz_entry PRIVATE fuzz_harness)

# With this, a test shows that the sanitizer of a fuzzing build sees into our allocators.
add_executable(overstep EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/fuzz/overstep.c)
target_link_libraries(overstep PRIVATE test_support)

function(link_with_engine program)
  target_link_libraries(${program} PRIVATE fuzz_entry ${ARGN} ${PD_FUZZ_ENGINE})
  if(PD_FUZZ_ENGINE)
    set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
endfunction()

# With this, a test shows that libFuzzer keeps the inputs at a comparison's boundary.
add_executable(threshold EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/fuzz/threshold.c)
link_with_engine(threshold fuzz_harness)

# What the targets for archives link. The unpacker replaces the first two functions, and
# harness/archives/unpacking.c the others.
set(sources charset decompressor reader unpack)
list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/sandbox/unpacker/\\0.c")
file(GLOB archives CONFIGURE_DEPENDS harness/archives/*.c)
add_library(fuzz_unpacker STATIC ${sources} ${archives})
target_compile_options(fuzz_unpacker PRIVATE ${PD_NO_COVERAGE})
target_link_libraries(fuzz_unpacker PUBLIC fuzz_harness archive bz2 lzma z zstd)
target_link_options(fuzz_unpacker INTERFACE
  LINKER:--wrap=iconv_open,--wrap=nl_langinfo,--wrap=malloc,--wrap=calloc,--wrap=free
  LINKER:--undefined=__wrap_iconv_open)

include(tiny.cmake)
foreach(library pd_decoder fuzz_harness fuzz_unpacker)
  add_tiny_objects(${library})
endforeach()

add_custom_target(fuzzers)
function(add_fuzzer name)
  add_executable(fuzz_${name} ${ARGN})
  link_with_engine(fuzz_${name} ${libraries})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

# Gives the values of `key` in a target's `fuzz:` lines, such as sources=cli/a.c,cli/b.c.
function(read_setting source key)
  file(STRINGS ${source} values REGEX "fuzz:.* ${key}=")
  list(TRANSFORM values REPLACE ".* ${key}=([^ ]*).*" "\\1")
  string(REPLACE "," ";" values "${values}")
  set(${key} ${values} PARENT_SCOPE)
endfunction()

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${targets})
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  foreach(key sources links tiny)
    read_setting(${source} ${key})
  endforeach()
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
  set(libraries ${links} fuzz_harness)
  add_fuzzer(${name} ${source} ${sources})
  if(tiny AND NOT PD_CROSS_TESTS) # an emulator is too slow to replay everything twice
    set(objects ${libraries} pd_decoder)
    list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0_tiny>")
    add_fuzzer(${name}_tiny ${source} ${sources} ${objects})
    target_compile_definitions(fuzz_${name}_tiny PRIVATE PD_TINY_BUILD)
  endif()
endforeach()

# The ledger's target measures work by the calls of these.
foreach(program fuzz_ledger fuzz_ledger_tiny)
  if(TARGET ${program})
    target_link_options(${program} PRIVATE
      LINKER:--wrap=pd_parse_frame,--wrap=inflate,--wrap=ZSTD_decompressStream)
  endif()
endforeach()
