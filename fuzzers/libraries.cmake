# Stands in for the system's shared zstd, z and iberty, under the names that the library links.
set(PD_LIBRARY_SOURCES "" CACHE PATH "Holds zstd/, zlib/ and libiberty/, to build them from source")

function(library_from_source name include)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${include})
  target_compile_options(${name} PRIVATE -w ${PD_NO_COVERAGE})
  if(CMAKE_C_FLAGS MATCHES "implicit-conversion") # these libraries do both on purpose
    target_compile_options(${name} PRIVATE -fno-sanitize=implicit-conversion,pointer-overflow)
  endif()
endfunction()

if(PD_LIBRARY_SOURCES)
  set(from ${PD_LIBRARY_SOURCES}/zstd/lib)
  file(GLOB sources ${from}/common/*.c ${from}/decompress/*.c)
  file(GLOB compressor ${from}/compress/*.c)
  library_from_source(zstd ${from} ${sources} ${compressor})
  target_compile_options(zstd PRIVATE ${PD_NO_COMPARISON_HOOKS})
  # Only our generators compress, so that part is not under test. MSan must see all code, though.
  if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=memory")
    set_source_files_properties(${compressor} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  endif()
  # Forced inlining makes an instrumented zstd take minutes to compile.
  target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_LEGACY_SUPPORT=0 ZSTD_NO_INLINE
                                          DYNAMIC_BMI2=0 ZSTD_TRACE=0)

  set(from ${PD_LIBRARY_SOURCES}/zlib)
  set(sources adler32 crc32 deflate inffast inflate inftrees trees zutil)
  list(TRANSFORM sources REPLACE ".+" "${from}/\\0.c")
  library_from_source(z ${from} ${sources})
  target_compile_options(z PRIVATE ${PD_NO_COMPARISON_HOOKS})

  set(from ${PD_LIBRARY_SOURCES}/libiberty)
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${from}/include ${headers}/libiberty SYMBOLIC)
  set(sources cp-demangle rust-demangle safe-ctype)
  list(TRANSFORM sources REPLACE ".+" "${from}/libiberty/\\0.c")
  library_from_source(iberty ${headers} ${sources})
  target_include_directories(iberty PRIVATE ${from}/include)
  target_compile_definitions(iberty PRIVATE HAVE_STDLIB_H HAVE_STRING_H HAVE_LIMITS_H HAVE_ALLOCA_H
                                            HAVE_DECL_BASENAME=1)
elseif(PD_FUZZ_ENGINE)
  # A fuzzer runs where no package is installed.
  foreach(name zstd z iberty)
    find_library(${name}_archive lib${name}.a REQUIRED)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${${name}_archive})
  endforeach()
endif()
