# The plugin for each GCC.

function(perfregion_find_gcc_headers driver major)
  perfregion_ask(directory ${driver} -print-file-name=plugin)
  if(NOT EXISTS "${directory}/include/gcc-plugin.h")
    string(JOIN - package gcc-${major}-plugin-dev ${ARGN})
    string(REPLACE _ - package ${package})
    set(missing "needs the package ${package}" PARENT_SCOPE)
    return()
  endif()
  set(flags -isystem ${directory}/include)
  # GCC's headers include gmp.h, which a compiler outside /usr keeps under its own prefix.
  perfregion_driver_prefix(prefix ${driver})
  if(EXISTS ${prefix}include/gmp.h AND NOT prefix STREQUAL "/usr/")
    list(APPEND flags -idirafter ${prefix}include)
  endif()
  set(flags ${flags} PARENT_SCOPE)
endfunction()

perfregion_add_plugins(gcc 11 perfregion_find_gcc_headers)
