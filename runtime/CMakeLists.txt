add_compile_definitions(_GNU_SOURCE PERFREGION_VERSION="${PROJECT_VERSION}")
add_compile_options(-ffunction-sections -fdata-sections -fno-lto)

# One static library per directory. Naming what each may use keeps the layers apart.
function(perfregion_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(perfregion_${name} STATIC ${sources})
  target_include_directories(perfregion_${name} PUBLIC ${PROJECT_SOURCE_DIR}/runtime
                                                       ${PROJECT_SOURCE_DIR}/runtime/include)
  list(TRANSFORM ARGN PREPEND perfregion_)
  target_link_libraries(perfregion_${name} PUBLIC ${ARGN})
endfunction()

perfregion_layer(common)
perfregion_layer(os common)
perfregion_layer(format os)
perfregion_layer(collect format os)
perfregion_layer(core collect format os common)
# Vector stores would stall the loads that follow them.
set(hot_path_options -fno-tree-vectorize -fno-tree-slp-vectorize)
set_source_files_properties(core/edges.c PROPERTIES COMPILE_OPTIONS "${hot_path_options}")
add_subdirectory(core)
if(PERFREGION_TOOLS)
  add_subdirectory(report)
  add_subdirectory(profile)
  add_subdirectory(cli)
endif()

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/perfregion/*.h)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/${header} COPYONLY)
endforeach()
