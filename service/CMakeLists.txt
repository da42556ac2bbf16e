pd_embed_page(openapi HTML ${PROJECT_BINARY_DIR}/job/openapi.json)

# What the tests and the fuzzer also use. It needs no libmicrohttpd.
add_library(pd_service STATIC address.c elf_build_id.c errand.c headers.c policy.c spawner.c
            spawner_policy.c symbol_index.c)
target_link_libraries(pd_service PUBLIC pd_supervisor)

add_executable(perfdecode-serve account.c admit.c config.c connection.c file_stock.c handler.c linger.c
               listener.c log.c log_sink.c loop.c main.c metrics.c outcome.c pool.c reply.c server.c
               shedding.c spool.c tokens.c trial.c
               openapi.c)
target_link_libraries(perfdecode-serve PRIVATE pd_service pd_web microhttpd)
target_link_options(perfdecode-serve PRIVATE -pie)
set_target_properties(perfdecode-serve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(perfdecode-serve descriptions)
add_dependencies(product perfdecode-serve)

foreach(target pd_service perfdecode-serve)
  target_compile_options(${target} PRIVATE ${PD_PRODUCT_FLAGS})
endforeach()
