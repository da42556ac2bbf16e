# An object library, so that the tests can link the same code to a stand-in for the decoder.
add_library(pd_cli OBJECT input.c main.c output.c terminal.c)
target_compile_options(pd_cli PRIVATE ${PD_PRODUCT_FLAGS})
target_link_libraries(pd_cli PUBLIC pd_perf pd_supervisor pd_unpacker pd_worker)
if(NOT PD_SANITIZE)
  target_link_options(pd_cli INTERFACE -static-pie)
endif()

add_executable(perfdecode)
target_link_libraries(perfdecode PRIVATE pd_cli)
set_target_properties(perfdecode PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(product perfdecode)
target_link_options(perfdecode PRIVATE LINKER:-Map=${PROJECT_BINARY_DIR}/perfdecode.map)
