# The names of statuses and record types, for the programs that must contain no parser.
file(GLOB vocabulary CONFIGURE_DEPENDS vocabulary/*.c)
add_library(pd_vocabulary STATIC ${vocabulary})
target_link_libraries(pd_vocabulary PUBLIC pd_common)

# The whole decoder with its internals in view, for the worker, the tests and the fuzzers.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${vocabulary})
add_library(pd_decoder STATIC ${sources})
target_link_libraries(pd_decoder PUBLIC pd_vocabulary zstd z lzma iberty)

foreach(target pd_vocabulary pd_decoder)
  target_include_directories(${target} PRIVATE .)
  target_compile_options(${target} PRIVATE ${PD_PRODUCT_FLAGS} -fvisibility=hidden)
endforeach()

if(NOT PD_FUZZ)
  include(library.cmake)
endif()
