set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
                   $<INSTALL_INTERFACE:include>)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libperfregion.map)

add_library(perfregion SHARED)
target_include_directories(perfregion INTERFACE ${public_headers} PRIVATE .. ../include)
# Its sources have compile commands already, as the layers.
set_target_properties(perfregion PROPERTIES SOVERSION 1 LINK_DEPENDS ${version_script}
                                            EXPORT_COMPILE_COMMANDS OFF)
# nodelete: a thread's destructor must outlive dlclose. now: no lazy binding inside a region.
target_link_options(perfregion PRIVATE LINKER:--version-script=${version_script}
                    LINKER:--gc-sections LINKER:-z,noseparate-code LINKER:-z,nodelete LINKER:-z,now
                    LINKER:-z,relro)

# The shared library is built for size. Most of it runs at start-up or with signals blocked, where
# nothing can unwind through it; only code that a signal handler can interrupt keeps its tables.
set(interruptible
    "core/(rare_edges|jumps|api|detour)" "collect/(gate|counters|tally|pmu_counter)"
    "format/gate_(switch|memory|lock)" "os/(shield|perf_control|perf_handle|clock)")
list(JOIN interruptible "|" interruptible)
check_c_compiler_flag(-Oz PERFREGION_HAS_OZ)
set(optimised $<NOT:$<CONFIG:Debug>>)
set(small $<${optimised}:$<IF:$<BOOL:${PERFREGION_HAS_OZ}>,-Oz,-Os>>)
set(with_lto $<AND:${optimised},$<C_COMPILER_ID:GNU>>)
set(smallest ${small} $<${optimised}:-fno-asynchronous-unwind-tables>
             $<${with_lto}:-flto> $<${with_lto}:-flto-partition=one>)
target_compile_options(perfregion PRIVATE -fno-plt)
target_link_options(perfregion PRIVATE ${smallest} -fno-plt)
foreach(layer IN ITEMS core collect format os common)
  get_target_property(sources perfregion_${layer} SOURCES)
  target_sources(perfregion PRIVATE ${sources})
  foreach(source IN LISTS sources)
    if(source MATCHES "/core/edges\\.c$")
      set(options $<${optimised}:-O2> ${hot_path_options})
    elseif(source MATCHES "/(${interruptible})\\.c$")
      set(options ${small})
    elseif(source MATCHES "/core/copies\\.c$")
      set(options ${smallest} -fno-lto) # link-time optimisation cannot see into its assembly
    else()
      set(options ${smallest})
    endif()
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
  endforeach()
endforeach()

# The archive is one object whose inner names are local, so that none can clash with the program's.
# The public functions are in core and collect, where nothing else refers to them.
set(exported $<TARGET_OBJECTS:perfregion_core> $<TARGET_OBJECTS:perfregion_collect>)
set(helpers perfregion_format perfregion_os perfregion_common)
set(merged ${CMAKE_CURRENT_BINARY_DIR}/perfregion.o)
list(TRANSFORM helpers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE helper_archives)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_LINKER} -r -o ${merged} ${exported} ${helper_archives}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  DEPENDS perfregion_core perfregion_collect ${helpers}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(perfregion_static STATIC ${merged})
target_include_directories(perfregion_static INTERFACE ${public_headers})
set_target_properties(perfregion_static PROPERTIES LINKER_LANGUAGE C OUTPUT_NAME perfregion
                                                   ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
