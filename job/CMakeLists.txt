add_library(pd_job STATIC arguments.c help.c lookup.c quantities.c request.c serve_table.c table.c
            values.c words.c perf_command.c perf_flags.c perf_spellings.c)
target_include_directories(pd_job PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(pd_job PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_link_libraries(pd_job PUBLIC pd_vocabulary)

add_executable(describe describe/completion.c describe/main.c describe/manual.c describe/openapi.c)
target_link_libraries(describe PRIVATE pd_job)

foreach(target pd_job describe)
  target_compile_options(${target} PRIVATE ${PD_PRODUCT_FLAGS})
endforeach()

set(descriptions perfdecode.1 completion.bash openapi.json)
foreach(name ${descriptions})
  set(template ${CMAKE_CURRENT_SOURCE_DIR}/describe/${name}.in)
  add_custom_command(OUTPUT ${name} COMMAND describe ${template} ${name} DEPENDS describe ${template}
                     VERBATIM)
endforeach()
add_custom_target(descriptions ALL DEPENDS ${descriptions})
