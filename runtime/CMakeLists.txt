add_compile_definitions(_GNU_SOURCE PERFREGION_VERSION="${PROJECT_VERSION}")
add_compile_options(-ffunction-sections -fdata-sections -fno-lto)

# libperfregion goes into other people's programs, so its layers are built for size. Most of it runs
# at start-up or with signals blocked, where nothing can unwind through it.
include(CheckCCompilerFlag)
check_c_compiler_flag(-Oz PERFREGION_HAS_OZ)
set(smallest $<IF:$<BOOL:${PERFREGION_HAS_OZ}>,-Oz,-Os>)
set(small_layers common os format collect core)
set(hot_files "core/edges")
set(interruptible_files "core/(rare_edges|jumps|api|detour)" "collect/(gate|counters|tally|pmu_counter)"
                        "format/gate_(switch|memory|lock)" "os/(shield|perf_control|perf_handle|clock)")
list(JOIN interruptible_files "|" interruptible_files)

function(perfregion_build_for_size source)
  if(source MATCHES "/(${hot_files})\\.c$")
    # Vector stores stall the loads that follow them.
    set(options -O2 -fno-tree-vectorize -fno-tree-slp-vectorize)
  elseif(source MATCHES "/(${interruptible_files})\\.c$")
    set(options -Os)
  else()
    set(options ${smallest} -fno-asynchronous-unwind-tables)
  endif()
  list(TRANSFORM options REPLACE ".+" "$<$<NOT:$<CONFIG:Debug>>:\\0>")
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()

# One static library per directory. Naming what each may use keeps the layers apart.
function(perfregion_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(perfregion_${name} STATIC ${sources})
  target_include_directories(perfregion_${name} PUBLIC ${PROJECT_SOURCE_DIR}/runtime
                                                       ${PROJECT_SOURCE_DIR}/runtime/include)
  if(name IN_LIST small_layers)
    foreach(source IN LISTS sources)
      perfregion_build_for_size(${source})
    endforeach()
  endif()
  list(TRANSFORM ARGN PREPEND perfregion_)
  target_link_libraries(perfregion_${name} PUBLIC ${ARGN})
endfunction()

perfregion_layer(common)
perfregion_layer(os common)
perfregion_layer(format os)
perfregion_layer(collect format os)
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
