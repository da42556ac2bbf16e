# Compiles through ccache where it is installed, unless a launcher is named (an empty one will do).
# Paths are made relative, so that a checkout in another folder finds the same objects. Their debug
# information may then name the folder in which they were first compiled.
find_program(PD_CCACHE ccache NO_CMAKE_SYSTEM_PATH)
if(PD_CCACHE AND NOT DEFINED CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${PD_CCACHE})
endif()
