# Each subfolder is one library, named after it.
foreach(part os protocol child supervisor perf unpacker worker)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${part}/*.c)
  add_library(pd_${part} STATIC ${sources})
  target_compile_definitions(pd_${part} PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
  target_compile_options(pd_${part} PRIVATE ${PD_PRODUCT_FLAGS})
  target_link_libraries(pd_${part} PUBLIC pd_vocabulary)
endforeach()

target_link_libraries(pd_os PUBLIC seccomp)
target_link_libraries(pd_supervisor PUBLIC pd_job pd_os pd_protocol PRIVATE pd_web)
target_link_libraries(pd_perf PUBLIC pd_supervisor)
target_link_libraries(pd_child PUBLIC pd_os pd_protocol)
target_link_libraries(pd_worker PUBLIC pd_child pd_decoder deflate pthread)

# Always the static libarchive, since the linker can replace functions only in that: see charset.c.
find_library(PD_LIBARCHIVE libarchive.a REQUIRED)
target_link_libraries(pd_unpacker PUBLIC pd_child PRIVATE ${PD_LIBARCHIVE} z bz2 lzma zstd nettle)
target_link_options(pd_unpacker INTERFACE LINKER:--wrap=iconv_open,--wrap=nl_langinfo,-u,__wrap_iconv_open)
