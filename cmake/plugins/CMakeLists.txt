# Builds lib/perfregion.so, the loader, and one lib/perfregion/FAMILY-MAJOR.so per compiler.
include(Compilers.cmake)

# All of this runs inside a compiler, where flags meant for programs (sanitizers, coverage, LTO)
# would break it.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_C_FLAGS -O2)
set(CMAKE_C_FLAGS_${build_type} "")
set(CMAKE_MODULE_LINKER_FLAGS "")
set(CMAKE_MODULE_LINKER_FLAGS_${build_type} "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${PERFREGION_WARNINGS}" LINK_OPTIONS ""
                                    COMPILE_DEFINITIONS _GNU_SOURCE)

# ldconfig reads only files named lib*, but lists them by SONAME. That is how a bare
# -fplugin=perfregion.so is found in /usr/local/lib.
add_library(perfregion_loader MODULE ${PROJECT_SOURCE_DIR}/runtime/plugin/loader.c)
set_target_properties(perfregion_loader PROPERTIES OUTPUT_NAME perfregion-loader
                      # An expression keeps multi-configuration generators from adding a directory.
                      LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
target_link_options(perfregion_loader PRIVATE LINKER:-soname,perfregion.so)
target_link_libraries(perfregion_loader PRIVATE ${CMAKE_DL_LIBS})
add_custom_command(TARGET perfregion_loader POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:perfregion_loader>
                           ${PROJECT_BINARY_DIR}/lib/perfregion.so)

set(common_sources plugin/options.c plugin/diagnostics.c base/globs.c)
list(TRANSFORM common_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_library(perfregion_plugin_common STATIC EXCLUDE_FROM_ALL ${common_sources})
target_include_directories(perfregion_plugin_common PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

add_custom_target(perfregion_plugins ALL)
add_dependencies(perfregion_plugins perfregion_loader)

file(GLOB gcc_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugin-gcc/*.cc)
file(GLOB clang_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugin-clang/*.cc)

# The compilers' headers are huge: more optimisation or debug information would cost minutes.
set(plugin_flags -std=gnu++17 -O1 -fPIC -fno-rtti -fno-exceptions ${PERFREGION_WARNINGS}
                 -I${PROJECT_SOURCE_DIR}/runtime -I${PROJECT_SOURCE_DIR}/runtime/include)

# Reading those headers is most of the cost, so each plugin is compiled as one file.
foreach(family IN ITEMS gcc clang)
  list(TRANSFORM ${family}_sources REPLACE ".*/(.*)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
  string(JOIN "" lines ${lines})
  file(CONFIGURE OUTPUT plugin-${family}.cc CONTENT "${lines}")
endforeach()

# A plugin is built by the compiler it serves, the only one sure to understand its headers.
function(perfregion_add_plugin family major builder flags)
  set(name ${family}-${major})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/plugin-${family}.cc)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  set(plugin ${PROJECT_BINARY_DIR}/lib/perfregion/${name}.so)
  add_custom_command(
    OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${builder} ${plugin_flags} ${flags}
            -iquote ${PROJECT_SOURCE_DIR}/plugin-${family} -MD -MF ${object}.d -c ${source}
            -o ${object}
    COMMENT "Building the plugin for ${name}" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_command(
    OUTPUT ${plugin} DEPENDS ${object} perfregion_plugin_common
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/lib/perfregion
    COMMAND ${builder} -shared -Wl,--as-needed ${object} $<TARGET_FILE:perfregion_plugin_common>
            -o ${plugin}
    COMMENT "Linking the plugin for ${name}" VERBATIM)
  add_custom_target(perfregion_plugin_${name} DEPENDS ${plugin})
  add_dependencies(perfregion_plugin_${name} perfregion_loader)
  add_dependencies(perfregion_plugins perfregion_plugin_${name})
endfunction()

# Never built: it puts the family's sources in compile_commands.json, for clang-tidy and editors.
function(perfregion_describe_sources family flags)
  if(is_top_level AND NOT TARGET perfregion_sources_${family})
    add_library(perfregion_sources_${family} OBJECT EXCLUDE_FROM_ALL ${${family}_sources})
    target_compile_options(perfregion_sources_${family} PRIVATE ${plugin_flags} ${flags})
  endif()
endfunction()

if(PERFREGION_COMPILERS STREQUAL "none")
  set(wanted)
elseif(PERFREGION_COMPILERS)
  set(wanted ${PERFREGION_COMPILERS})
elseif(NOT is_top_level)
  set(wanted ${parent_compilers})
else()
  perfregion_drivers_on_path(wanted)
  list(PREPEND wanted ${CMAKE_C_COMPILER})
endif()

set(seen)
set(served)
set(listing "")
foreach(request IN LISTS wanted)
  unset(perfregion_driver CACHE)
  find_program(perfregion_driver ${request})
  set(missing "was not found")
  if(perfregion_driver)
    perfregion_examine(${perfregion_driver})
  endif()
  set(name ${family}-${major})
  if(missing AND PERFREGION_COMPILERS)
    message(FATAL_ERROR "perfregion: no plugin can be built for ${request}, which ${missing}")
  elseif(name IN_LIST served OR (missing AND name IN_LIST seen))
    continue()
  elseif(missing)
    message(STATUS "perfregion: passed over ${request}, which ${missing}")
  else()
    message(STATUS "perfregion: plugin for ${name} (${perfregion_driver})")
    if(NOT cxx)
      set(cxx ${CMAKE_CXX_COMPILER})
    endif()
    perfregion_add_plugin(${family} ${major} ${cxx} "${flags}")
    perfregion_describe_sources(${family} "${flags}")
    list(APPEND served ${name})
    string(APPEND listing "${family}\t${major}\t${cc}\t${cxx}\n")
  endif()
  list(APPEND seen ${name})
endforeach()
unset(perfregion_driver CACHE)

file(WRITE ${PROJECT_BINARY_DIR}/compilers.tsv "${listing}")
set(PERFREGION_SERVED ${served} PARENT_SCOPE)
