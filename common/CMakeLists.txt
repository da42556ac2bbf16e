file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pd_common STATIC ${sources})
target_include_directories(pd_common PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/decoder/include)
target_compile_options(pd_common PRIVATE ${PD_PRODUCT_FLAGS} -fvisibility=hidden)
