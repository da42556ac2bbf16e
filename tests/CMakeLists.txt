file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX /support/inputs/workloads/)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/decoder)
target_compile_options(test_support PUBLIC -Wall -Wextra)
target_link_libraries(test_support PUBLIC pd_decoder pd_job)

# Each unit/test_NAME.c is one cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support pd_service pd_supervisor pd_unpacker pd_worker cmocka)
  target_compile_definitions(${name} PRIVATE PD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(test_generated_symbol_files PRIVATE fuzz_harness)

# The real command line, supervisor and sandbox, around a decoder and an unpacker that misbehave on request.
add_executable(stand_in cli/stand_in.c cli/stand_in_probe.c cli/stand_in_unpacker.c)
target_compile_options(stand_in PRIVATE -Wall -Wextra)
target_link_libraries(stand_in PRIVATE pd_cli)

# Runs a command on a kernel that seems to lack one system call.
add_executable(without_call cli/without_call.c)
target_link_libraries(without_call PRIVATE seccomp)

# A perf that misbehaves on request. A sanitizer could not run in perf's sandbox.
add_executable(stand_in_perf cli/stand_in_perf.c)
target_compile_definitions(stand_in_perf PRIVATE _GNU_SOURCE)
target_compile_options(stand_in_perf PRIVATE -Wall -Wextra -fno-sanitize=all)
target_link_options(stand_in_perf PRIVATE -fno-sanitize=all)
