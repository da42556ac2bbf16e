pd_embed_page(openapi HTML ${PROJECT_BINARY_DIR}/job/openapi.json)

# What the tests also use. It needs no libmicrohttpd.
file(GLOB sources CONFIGURE_DEPENDS base/*.c clients/*.c decoding/*.c log/*.c spawner/*.c)
add_library(pd_service STATIC ${sources} policy.c)
target_link_libraries(pd_service PUBLIC pd_supervisor)

file(GLOB sources CONFIGURE_DEPENDS http/*.c)
add_executable(perfdecode-serve ${sources} main.c server.c openapi.c)
target_link_libraries(perfdecode-serve PRIVATE pd_service pd_web microhttpd)
target_link_options(perfdecode-serve PRIVATE -pie)
set_target_properties(perfdecode-serve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(perfdecode-serve descriptions)
add_dependencies(product perfdecode-serve)

foreach(target pd_service perfdecode-serve)
  target_compile_options(${target} PRIVATE ${PD_PRODUCT_FLAGS})
endforeach()
