# Under a toolchain file the library is for the target, but the plugins run inside the compiler, on
# this machine. So a second build of this source, with no toolchain file, makes them.
include(ExternalProject)

find_program(PERFREGION_HOST_CC NAMES cc gcc clang NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_program(PERFREGION_HOST_CXX NAMES c++ g++ clang++ NO_CMAKE_FIND_ROOT_PATH REQUIRED)
mark_as_advanced(PERFREGION_HOST_CC PERFREGION_HOST_CXX)

if(PERFREGION_COMPILERS)
  set(compilers ${PERFREGION_COMPILERS})
elseif(is_top_level)
  set(compilers ${CMAKE_C_COMPILER})
else()
  set(compilers ${parent_compilers})
endif()
list(JOIN compilers | compilers)

ExternalProject_Add(perfregion_host_plugins
  SOURCE_DIR ${PROJECT_SOURCE_DIR} PREFIX ${PROJECT_BINARY_DIR}/host LIST_SEPARATOR |
  CMAKE_ARGS --no-warn-unused-cli -DBUILD_TESTING=OFF -DPERFREGION_TOOLS=OFF
             -DPERFREGION_COMPILERS=${compilers}
             -DPERFREGION_PLUGIN_DIRECTORY=${PERFREGION_PLUGIN_DIRECTORY}
             -DCMAKE_C_COMPILER=${PERFREGION_HOST_CC} -DCMAKE_CXX_COMPILER=${PERFREGION_HOST_CXX}
             # Else these would come from the environment, which is set up for the target.
             -DCMAKE_TOOLCHAIN_FILE= -DCMAKE_C_FLAGS= -DCMAKE_CXX_FLAGS= -DCMAKE_EXE_LINKER_FLAGS=
  BUILD_COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS # whose job server it cannot reach
                ${CMAKE_COMMAND} --build <BINARY_DIR> --target perfregion_plugins
  BUILD_ALWAYS ON INSTALL_COMMAND "")
add_dependencies(perfregion_plugins perfregion_host_plugins)
