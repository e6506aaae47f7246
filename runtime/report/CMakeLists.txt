perfregion_layer(report format os common)
target_link_libraries(perfregion_report PUBLIC m)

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
