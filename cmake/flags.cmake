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
  add_compile_definitions(PD_SANITIZED)
endif()

# For the product's own sources. Tests get -Wall -Wextra alone.
set(PD_WARNINGS -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                -Wformat=2 -Wvla -Werror)
