file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(perfregion_report STATIC ${sources})
target_link_libraries(perfregion_report PUBLIC perfregion_internal)

function(need_for_report variable package)
  if(NOT ${variable})
    message(FATAL_ERROR "perfregion needs the package ${package} (Debian's name for it)")
  endif()
endfunction()

foreach(library_and_package IN ITEMS dw:libdw-dev elf:libelf-dev iberty:libiberty-dev z:zlib1g-dev
                                     protobuf-c:libprotobuf-c-dev)
  string(REPLACE ":" ";" pair ${library_and_package})
  list(POP_FRONT pair library package)
  find_library(PERFREGION_LIBRARY_${library} ${library})
  need_for_report(PERFREGION_LIBRARY_${library} ${package})
  target_link_libraries(perfregion_report PUBLIC ${PERFREGION_LIBRARY_${library}})
endforeach()
target_link_libraries(perfregion_report PUBLIC m)

find_program(PERFREGION_PROTOC_C protoc-c)
need_for_report(PERFREGION_PROTOC_C protobuf-c-compiler)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
                   COMMAND ${PERFREGION_PROTOC_C} --c_out=${generated} pprof.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/write
                   DEPENDS write/pprof.proto VERBATIM)
target_sources(perfregion_report PRIVATE ${generated}/pprof.pb-c.c)
target_include_directories(perfregion_report SYSTEM PRIVATE ${generated})

# Scripts and styles are compiled in: page.js becomes `const char asset_page_js[]`.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS *.js *.css *.html)
foreach(asset IN LISTS assets)
  get_filename_component(name ${asset} NAME)
  string(MAKE_C_IDENTIFIER asset_${name} name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  add_custom_command(OUTPUT ${source} DEPENDS ${asset} embed.cmake VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DINPUT=${asset} -DOUTPUT=${source} -DNAME=${name}
                             -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
  target_sources(perfregion_report PRIVATE ${source})
endforeach()
