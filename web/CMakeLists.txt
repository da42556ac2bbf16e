# pd_embed_page(NAME HTML file STYLES files... SCRIPTS files...) makes NAME.c in the current build
# folder: one page with its styles and scripts inlined. embed.cmake says what that file defines.
function(pd_embed_page name)
  cmake_parse_arguments(PARSE_ARGV 1 page "" HTML "STYLES;SCRIPTS")
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DHTML=${page_HTML} "-DSTYLES=${page_STYLES}"
            "-DSCRIPTS=${page_SCRIPTS}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/${name}.c -P ${script}
    DEPENDS ${script} ${page_HTML} ${page_STYLES} ${page_SCRIPTS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
endfunction()

# The scripts of a page become one module, in this order.
set(shared common names namesakes stacks profile view weights changes functions lists gaps doubts
           damage)
set(flamegraph branches tree colours graph history threads search timeline panel selection notices
               page main)
set(upload api tar sources folded errors carry result steps downloads main)
foreach(folder shared flamegraph upload)
  list(TRANSFORM ${folder} REPLACE "(.+)" "${folder}/\\1.js")
endforeach()

pd_embed_page(pd_flamegraph HTML flamegraph/flamegraph.html
              STYLES shared/theme.css flamegraph/flamegraph.css SCRIPTS ${shared} ${flamegraph})
pd_embed_page(pd_upload HTML upload/upload.html STYLES shared/theme.css upload/upload.css
              SCRIPTS ${shared} ${upload})
add_library(pd_web STATIC pd_flamegraph.c pd_upload.c)
