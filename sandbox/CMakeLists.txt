add_subdirectory(page)

# What both sides share: the parsers of a worker's messages and text. They make no system call.
add_library(pd_protocol STATIC messages.c text_filter.c)
target_include_directories(pd_protocol PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/decoder)
target_compile_definitions(pd_protocol PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_link_libraries(pd_protocol PUBLIC libperfdecode)

add_library(pd_supervisor STATIC broker.c files.c launch.c machine.c outcome.c
            relay.c source.c spool.c supervisor.c verdict.c)
target_link_libraries(pd_supervisor PUBLIC pd_job pd_protocol PRIVATE pd_page)

file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.c)
add_library(pd_worker STATIC ${worker_sources})
target_link_libraries(pd_worker PUBLIC pd_protocol PRIVATE seccomp)

foreach(target pd_protocol pd_supervisor pd_worker)
  target_compile_options(${target} PRIVATE ${PD_WARNINGS})
endforeach()
