# Read by find_package(perfregion). Every path is relative to this file, so the tree can be moved.

include("${CMAKE_CURRENT_LIST_DIR}/perfregion-targets.cmake")

function(_perfregion_attach_library name path)
  if(PERFREGION_ENABLE AND EXISTS "${path}")
    add_library(_perfregion_${name} SHARED IMPORTED)
    get_filename_component(soname "${path}" NAME)
    set_target_properties(_perfregion_${name} PROPERTIES IMPORTED_LOCATION "${path}"
                                                         IMPORTED_SONAME ${soname})
    target_link_libraries(perfregion::${name} INTERFACE _perfregion_${name})
  endif()
endfunction()

function(_perfregion_import)
  # The real path, since /lib is often a link to /usr/lib.
  get_filename_component(here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(prefix "${here}/../../.." ABSOLUTE)
  _perfregion_add_targets("${prefix}/include" "${prefix}/lib/perfregion.so")
  _perfregion_attach_library(perfregion "${prefix}/lib/libperfregion.so.1")
  _perfregion_attach_library(profile "${prefix}/lib/libperfregion-profile.so.1")
  if(PERFREGION_ENABLE)
    target_link_libraries(perfregion::static INTERFACE "${prefix}/lib/libperfregion.a")
  endif()
endfunction()

if(NOT TARGET perfregion::perfregion)
  _perfregion_import()
endif()
