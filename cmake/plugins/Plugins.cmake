# What the two plugins' folders share: each builds one lib/perfregion/FAMILY-MAJOR.so per compiler.
include(${CMAKE_CURRENT_LIST_DIR}/Compilers.cmake)

if(NOT DEFINED PERFREGION_PLUGIN_DIRECTORY) # as it is in the inner build of Host.cmake
  set(PERFREGION_PLUGIN_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
add_custom_target(perfregion_plugins ALL)
if(CMAKE_CROSSCOMPILING AND NOT PERFREGION_COMPILERS STREQUAL "none")
  include(${CMAKE_CURRENT_LIST_DIR}/Host.cmake)
endif()
perfregion_find_compilers()

# The compilers' headers are huge: more optimisation or debug information would cost minutes.
set(plugin_flags -std=gnu++17 -O1 -fPIC -fno-rtti -fno-exceptions ${PERFREGION_WARNINGS}
                 -I${PROJECT_SOURCE_DIR}/runtime -I${PROJECT_SOURCE_DIR}/runtime/include)

# Reading those headers is most of the cost, so the sources are compiled as one file.
function(perfregion_join_sources joined)
  list(TRANSFORM ARGN REPLACE ".*/(.*)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
  string(JOIN "" lines ${lines})
  file(CONFIGURE OUTPUT ${joined} CONTENT "${lines}")
endfunction()

function(perfregion_add_plugin name source builder flags)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  set(plugin ${PERFREGION_PLUGIN_DIRECTORY}/perfregion/${name}.so)
  add_custom_command(
    OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${builder} ${plugin_flags} ${flags}
            -iquote ${CMAKE_CURRENT_SOURCE_DIR} -MD -MF ${object}.d -c ${source} -o ${object}
    COMMENT "Building the plugin for ${name}" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_command(
    OUTPUT ${plugin} DEPENDS ${object} perfregion_plugin_common
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PERFREGION_PLUGIN_DIRECTORY}/perfregion
    COMMAND ${builder} -shared -Wl,--as-needed ${object} $<TARGET_FILE:perfregion_plugin_common>
            -o ${plugin}
    COMMENT "Linking the plugin for ${name}" VERBATIM)
  add_custom_target(perfregion_plugin_${name} DEPENDS ${plugin})
  add_dependencies(perfregion_plugin_${name} perfregion_loader)
  add_dependencies(perfregion_plugins perfregion_plugin_${name})
  set_property(GLOBAL APPEND PROPERTY PERFREGION_SERVED ${name})
endfunction()

# Never built: it puts the sources in compile_commands.json, for clang-tidy and editors.
function(perfregion_describe_sources family sources flags)
  if(is_top_level AND NOT TARGET perfregion_sources_${family})
    add_library(perfregion_sources_${family} OBJECT EXCLUDE_FROM_ALL ${sources})
    target_compile_options(perfregion_sources_${family} PRIVATE ${plugin_flags} ${flags})
  endif()
endfunction()

# Builds the calling folder's sources for each compiler of the family, from version `oldest` on.
# The function `find_headers` takes a driver, its major version and any cross target. It sets
# `flags`, for compiling against that compiler's headers, or `missing`, to why there are none.
function(perfregion_add_plugins family oldest find_headers)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/joined.cc)
  perfregion_join_sources(${joined} ${sources})

  set(seen)
  foreach(driver IN LISTS ${family}_drivers)
    perfregion_identify(${driver})
    perfregion_cross_target(cross ${driver})
    string(JOIN - name ${family} ${major} ${cross})
    set(missing "")
    if(TARGET perfregion_plugin_${name})
      continue()
    elseif(major LESS oldest)
      set(missing "is older than ${family} ${oldest}")
    else()
      cmake_language(CALL ${find_headers} ${driver} ${major} ${cross})
    endif()
    if(missing)
      if(NOT name IN_LIST seen)
        perfregion_pass_over(${driver} "${missing}")
      endif()
      list(APPEND seen ${name})
      continue()
    endif()

    message(STATUS "perfregion: plugin for ${name} (${driver})")
    # The compiler served is the only one sure to understand its headers, so it builds its plugin,
    # unless it makes code for another system.
    perfregion_pair_drivers(${driver})
    if(NOT cxx)
      set(cxx ${CMAKE_CXX_COMPILER})
    endif()
    set(builder ${cxx})
    if(cross)
      set(builder ${CMAKE_CXX_COMPILER})
    endif()
    perfregion_add_plugin(${name} ${joined} ${builder} "${flags}")
    perfregion_describe_sources(${family} "${sources}" "${flags}")
    set_property(GLOBAL APPEND_STRING PROPERTY PERFREGION_LISTING
                 "${family}\t${major}\t${cc}\t${cxx}\t${cross}\n")
  endforeach()
endfunction()

# Sets PERFREGION_SERVED to the plugins' names, and lists their compilers for the tests.
macro(perfregion_list_plugins)
  get_property(PERFREGION_SERVED GLOBAL PROPERTY PERFREGION_SERVED)
  get_property(listing GLOBAL PROPERTY PERFREGION_LISTING)
  file(WRITE ${PROJECT_BINARY_DIR}/compilers.tsv "${listing}")
endmacro()
