# Builds lib/perfregion.so, the loader, and the code that both plugins link.

# All of this runs inside a compiler, where flags meant for programs (sanitizers, coverage, LTO)
# would break it.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_C_FLAGS -O2)
set(CMAKE_C_FLAGS_${build_type} "")
set(CMAKE_MODULE_LINKER_FLAGS "")
set(CMAKE_MODULE_LINKER_FLAGS_${build_type} "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${PERFREGION_WARNINGS}" LINK_OPTIONS ""
                                    COMPILE_DEFINITIONS _GNU_SOURCE)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /loader.c$)
add_library(perfregion_plugin_common STATIC EXCLUDE_FROM_ALL ${sources} ../base/globs.c
            ../base/comma_list.c ../base/slab.c ../base/memory.c)
target_include_directories(perfregion_plugin_common PRIVATE ..)

if(TARGET perfregion_host_plugins)
  return()
endif()

# ldconfig reads only files named lib*, but lists them by SONAME. That is how a bare
# -fplugin=perfregion.so is found in /usr/local/lib.
add_library(perfregion_loader MODULE loader.c)
set_target_properties(perfregion_loader PROPERTIES OUTPUT_NAME perfregion-loader
                      # An expression keeps multi-configuration generators from adding a directory.
                      LIBRARY_OUTPUT_DIRECTORY $<1:${PERFREGION_PLUGIN_DIRECTORY}>)
target_link_options(perfregion_loader PRIVATE LINKER:-soname,perfregion.so)
target_link_libraries(perfregion_loader PRIVATE ${CMAKE_DL_LIBS})
add_custom_command(TARGET perfregion_loader POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:perfregion_loader>
                           ${PERFREGION_PLUGIN_DIRECTORY}/perfregion.so)
add_dependencies(perfregion_plugins perfregion_loader)

# pkg-config gives this name for it. Meson takes any flag that ends in .so for a library and puts
# linker options round it, and GCC needs the name to be the plugin's.
file(MAKE_DIRECTORY ${PERFREGION_PLUGIN_DIRECTORY}/perfregion)
file(CREATE_LINK ../perfregion.so ${PERFREGION_PLUGIN_DIRECTORY}/perfregion/perfregion SYMBOLIC)
