# Compiler settings that every folder shares.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")

set(PD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PD_SANITIZE)
  add_compile_options(-O1 -fsanitize=${PD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PD_SANITIZE})
  if(PD_SANITIZE MATCHES undefined AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_compile_options(-fsanitize=bounds-strict) # an array at the end of a struct too
  endif()
endif()

# For the product's own sources. Tests get -Wall -Wextra alone.
set(PD_PRODUCT_FLAGS -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                     -Wformat=2 -Wvla)

# For CI and for working on perfdecode. A newer compiler's warnings must not stop a user's build.
option(PD_WERROR "Treat warnings as errors" OFF)
if(PD_WERROR)
  list(APPEND PD_PRODUCT_FLAGS -Werror)
endif()

# Hardening. A sanitizer checks more than fortify does, and the two get in each other's way.
add_compile_options(-fstack-protector-strong -fstack-clash-protection)
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CROSSCOMPILING)
  add_compile_options(-fcf-protection)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_compile_options(-mbranch-protection=standard) # signed return addresses, and BTI
endif()
if(NOT PD_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize|_FORTIFY_SOURCE")
  add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()

# An index past the end of a fixed-size array traps, as PD_AT does for a vector. This needs no
# run-time library. A sanitized build has the same check, with a report.
if(NOT PD_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  list(APPEND PD_PRODUCT_FLAGS -fsanitize=bounds -fsanitize-undefined-trap-on-error)
endif()
