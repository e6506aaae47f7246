# Every */test_*.c is a cmocka program and every */test_*.py a pytest module: one CTest test each.
find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
endif()
# The system's Python comes first: another user must be able to run it.
find_program(PERFREGION_PYTHON python3 HINTS /usr/bin)
if(NOT CMOCKA_FOUND OR NOT PERFREGION_PYTHON)
  message(STATUS "perfregion: tests left out, since they need libcmocka-dev and python3-pytest")
  return()
endif()

# Sets `name` to the target's.
macro(add_test_program source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE
                             TESTS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:perfregion_cli> perfregion_internal
                                        perfregion_plugin_common)
endmacro()

file(GLOB units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source IN LISTS units)
  add_test_program(${source})
  target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA)
  get_filename_component(folder ${source} DIRECTORY)
  add_test(NAME ${folder}/${name} COMMAND ${name})
  set_tests_properties(${folder}/${name} PROPERTIES LABELS sanitizable)
endforeach()

include(ProcessorCount)
ProcessorCount(cpus)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
# The fuzzers need all of the source built again with sanitizers, so sanitize.sh runs them.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=address")
  list(FILTER modules EXCLUDE REGEX "^fuzz/")
endif()
foreach(module IN LISTS modules)
  string(REGEX REPLACE "\\.py$" "" name ${module})
  add_test(NAME ${name} COMMAND ${PERFREGION_PYTHON} -Xpycache_prefix=${PROJECT_BINARY_DIR}/pyc
                                -m pytest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PERFREGION_BUILD=${PROJECT_BINARY_DIR}
                                          SKIP_RETURN_CODE 77 TIMEOUT 1200)
  # Each preemption costs a thread time in the kernel, which a normal user's samples leave out. Beside
  # a test that switches all the time, that can be a fifth of the samples. So these go first, and
  # run.sh's one spare job goes meanwhile to the plugins' tests, which mostly compile.
  if(name MATCHES "^sampling/test_(accuracy|bias|hazards|symbols)$"
     OR name MATCHES "^(selfprofile/test_profiler|probes/test_budget)$")
    set_tests_properties(${name} PROPERTIES COST 2000 PROCESSORS ${cpus})
  elseif(name MATCHES "^plugin" AND NOT name MATCHES "openmp")
    set_tests_properties(${name} PROPERTIES COST 1000)
  endif()
  file(STRINGS ${module} marks REGEX "mark\\.sanitizable")
  if(marks)
    set_tests_properties(${name} PROPERTIES LABELS sanitizable)
  endif()
endforeach()

# support/fuzzing.py builds these, in a tree of their own where the flags ask for libFuzzer.
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_custom_target(fuzzers)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source IN LISTS fuzzers)
    add_test_program(${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()
