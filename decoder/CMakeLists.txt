# The names of statuses and record types, for the programs that must contain no parser.
file(GLOB vocabulary CONFIGURE_DEPENDS vocabulary/*.c)
add_library(pd_vocabulary STATIC ${vocabulary})
target_link_libraries(pd_vocabulary PUBLIC pd_common)

# The whole decoder with its internals in view, for the worker, the tests and the fuzzers.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${vocabulary})

# The names of system calls come from libseccomp. A build for fuzzing lacks it, and knows only a few.
if(PD_FUZZ)
  file(GENERATE OUTPUT syscall_tables.c
       CONTENT "const char pd_syscall_tables[] = \"x86_64 0 read write open close\";\n")
else()
  add_executable(syscall_tables ${PROJECT_SOURCE_DIR}/cmake/syscall_tables.c)
  target_compile_options(syscall_tables PRIVATE ${PD_PRODUCT_FLAGS})
  target_link_libraries(syscall_tables PRIVATE seccomp)
  add_custom_command(OUTPUT syscall_tables.c COMMAND syscall_tables syscall_tables.c
                     DEPENDS syscall_tables VERBATIM)
endif()
add_library(pd_syscall_tables OBJECT ${CMAKE_CURRENT_BINARY_DIR}/syscall_tables.c)
target_compile_options(pd_syscall_tables PRIVATE -fvisibility=hidden)

add_library(pd_decoder STATIC ${sources})
target_link_libraries(pd_decoder PUBLIC pd_vocabulary zstd z lzma iberty PRIVATE pd_syscall_tables)

foreach(target pd_vocabulary pd_decoder)
  target_include_directories(${target} PRIVATE .)
  target_compile_options(${target} PRIVATE ${PD_PRODUCT_FLAGS} -fvisibility=hidden)
endforeach()

if(NOT PD_FUZZ)
  include(library.cmake)
endif()
