# An object library, so that libperfdecode and the programs that must not link it can both hold it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pd_common OBJECT ${sources})
target_include_directories(pd_common PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/decoder/include)
target_compile_options(pd_common PRIVATE ${PD_WARNINGS})
