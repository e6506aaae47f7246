# The targets that a user's project links to, whether it found perfregion or builds it.
#
#   perfregion::perfregion   the headers and libperfregion
#   perfregion::instrument   the same, and compiles with the plugin
#   perfregion::profile      the same as the first, and libperfregion-profile
#
# The caller attaches the libraries, unless PERFREGION_ENABLE is off.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

option(PERFREGION_ENABLE "Measure annotated regions. If off, annotations compile to nothing" ON)

function(_perfregion_add_targets headers plugin)
  foreach(name IN ITEMS perfregion instrument profile)
    add_library(perfregion::${name} INTERFACE IMPORTED ${ARGN})
  endforeach()
  target_include_directories(perfregion::perfregion INTERFACE "${headers}")
  target_link_libraries(perfregion::instrument INTERFACE perfregion::perfregion)
  target_link_libraries(perfregion::profile INTERFACE perfregion::perfregion)

  if(PERFREGION_ENABLE)
    target_compile_options(perfregion::instrument INTERFACE
                           "$<$<COMPILE_LANGUAGE:C,CXX>:-fplugin=${plugin}>")
    return()
  endif()

  # With no plugin, the annotations are unknown to the compiler. In Clang a later -Wall would undo
  # a plain -Wno-..., but options passed by -Xclang come last of all.
  set(gcc_quiet "SHELL:-Wno-unknown-pragmas -Wno-attributes")
  set(clang_quiet "SHELL:-Xclang -Wno-unknown-pragmas -Xclang -Wno-unknown-attributes")
  target_compile_definitions(perfregion::perfregion INTERFACE PERFREGION_OFF)
  foreach(language IN ITEMS C CXX)
    target_compile_options(perfregion::instrument INTERFACE
      "$<$<COMPILE_LANG_AND_ID:${language},GNU>:${gcc_quiet}>"
      "$<$<COMPILE_LANG_AND_ID:${language},Clang,AppleClang,IntelLLVM>:${clang_quiet}>")
  endforeach()
endfunction()

cmake_policy(POP)
