# Stands in for the system's shared libraries, under the names that our code links.
set(PD_LIBRARY_SOURCES "" CACHE PATH "What fetch-sources.sh has filled, to build libraries from it")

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
  set(sources adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil)
  list(TRANSFORM sources REPLACE ".+" "${from}/\\0.c")
  library_from_source(z ${from} ${sources})
  target_compile_options(z PRIVATE ${PD_NO_COMPARISON_HOOKS})

  set(from ${PD_LIBRARY_SOURCES}/libdeflate)
  set(sources adler32 arm/cpu_features deflate_decompress utils x86/cpu_features zlib_decompress)
  list(TRANSFORM sources REPLACE ".+" "${from}/lib/\\0.c")
  library_from_source(deflate ${from} ${sources})
  target_compile_options(deflate PRIVATE ${PD_NO_COMPARISON_HOOKS})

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

  # Only the decoders, and of the filters for machine code only one.
  set(from ${PD_LIBRARY_SOURCES}/xz-utils/src/liblzma)
  set(sources check/check check/crc32_fast check/crc64_fast check/sha256 common/alone_decoder
              common/block_decoder common/block_header_decoder common/block_util common/common
              common/filter_common common/filter_decoder common/filter_flags_decoder
              common/index_hash common/stream_decoder common/stream_flags_common
              common/stream_flags_decoder common/vli_decoder common/vli_size lz/lz_decoder
              lzma/lzma_decoder lzma/lzma2_decoder simple/simple_coder simple/simple_decoder
              simple/x86)
  list(TRANSFORM sources REPLACE ".+" "${from}/\\0.c")
  file(GLOB tables ${from}/check/crc*_table.c) # later releases have none
  library_from_source(lzma ${from}/api ${sources} ${tables})
  set(folders ../common check common delta lz lzma rangecoder simple)
  list(TRANSFORM folders PREPEND ${from}/)
  target_include_directories(lzma PRIVATE ${folders})
  set(features STDBOOL_H STDINT_H INTTYPES_H STRING_H LIMITS_H CHECK_CRC32 CHECK_CRC64 CHECK_SHA256
               DECODERS DECODER_LZMA1 DECODER_LZMA2 DECODER_X86)
  list(TRANSFORM features PREPEND HAVE_)
  target_compile_definitions(lzma PRIVATE ${features})
  include(TestBigEndian)
  test_big_endian(is_big_endian)
  target_compile_definitions(lzma PRIVATE $<${is_big_endian}:WORDS_BIGENDIAN>)
  target_compile_options(lzma PRIVATE ${PD_NO_COMPARISON_HOOKS})

  set(from ${PD_LIBRARY_SOURCES}/bzip2)
  set(sources blocksort bzlib compress crctable decompress huffman randtable)
  list(TRANSFORM sources REPLACE ".+" "${from}/\\0.c")
  library_from_source(bz2 ${from} ${sources})
  target_compile_options(bz2 PRIVATE ${PD_NO_COMPARISON_HOOKS})

  # Only what the unpacker links. Its own configuration would take longer than this build does. It
  # has no ciphers here, and the unpacker never has a password.
  set(from ${PD_LIBRARY_SOURCES}/libarchive/libarchive)
  set(sources acl check_magic cryptor entry entry_sparse entry_xattr hmac options ppmd8 rb read
              read_add_passphrase read_set_options read_support_filter_bzip2 read_support_filter_xz
              read_support_filter_zstd read_support_format_raw read_support_format_tar
              read_support_format_zip string string_sprintf util virtual)
  list(TRANSFORM sources REPLACE ".+" "${from}/archive_\\0.c")
  library_from_source(archive ${from} ${sources})
  set(features BZLIB_H CTYPE_H ERRNO_H FCNTL_H ICONV_H INTTYPES_H LANGINFO_H LIMITS_H LOCALE_H
               LZMA_H STDARG_H STDINT_H STDLIB_H STRING_H SYS_STAT_H SYS_TYPES_H TIME_H UNISTD_H
               WCHAR_H ZLIB_H ZSTD_H LIBLZMA LIBZSTD EILSEQ FSTAT ICONV MBRTOWC MKSTEMP NL_LANGINFO
               WCHAR_T WCRTOMB WCSCPY WCSLEN WMEMCMP DECL_SIZE_MAX DECL_SSIZE_MAX DECL_INT32_MAX
               DECL_INT32_MIN DECL_UINT32_MAX DECL_INT64_MAX DECL_INT64_MIN DECL_UINT64_MAX
               DECL_INTMAX_MAX DECL_INTMAX_MIN DECL_UINTMAX_MAX)
  list(TRANSFORM features PREPEND HAVE_)
  target_compile_definitions(archive PRIVATE ${features} PLATFORM_CONFIG_H=<sys/sysmacros.h>
                                             __LIBARCHIVE_CONFIG_H_INCLUDED ICONV_CONST= _GNU_SOURCE
                                             _FILE_OFFSET_BITS=64)
  target_link_libraries(archive PRIVATE bz2 lzma z zstd)
else()
  # A fuzzer runs where no package is installed. And the linker can replace functions only in a
  # static libarchive, as the unpacker needs.
  set(static archive)
  if(PD_FUZZ_ENGINE)
    list(APPEND static bz2 deflate iberty lzma nettle z zstd)
  endif()
  foreach(name ${static})
    find_library(${name}_archive lib${name}.a REQUIRED)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${${name}_archive})
  endforeach()
  target_link_libraries(archive INTERFACE bz2 lzma nettle z zstd)
endif()
