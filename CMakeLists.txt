cmake_minimum_required(VERSION 3.20)
project(perfregion VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Measure marked regions of C and C++ programs")

option(PERFREGION_WERROR "Treat warnings in perfregion's own source as errors" OFF)
set(PERFREGION_COMPILERS "" CACHE STRING
    "The compilers to build plugins for, or none. Empty means all on PATH that can be served")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of the installed one, and is usable in place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(PERFREGION_WARNINGS -Wall -Wextra $<$<BOOL:${PERFREGION_WERROR}>:-Werror>)
add_compile_options(${PERFREGION_WARNINGS})

add_subdirectory(runtime)
add_subdirectory(cmake/plugins)

if(BUILD_TESTING AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  enable_testing()
  add_subdirectory(tests)
endif()
