# For a project that takes perfregion in by add_subdirectory or FetchContent.

target_link_libraries(perfregion::perfregion INTERFACE perfregion)
target_link_libraries(perfregion::static INTERFACE perfregion_static)
add_dependencies(_perfregion_compile perfregion_plugins)
set_target_properties(perfregion_static PROPERTIES EXCLUDE_FROM_ALL ON)

# Only what that project's installed programs need in order to start.
install(TARGETS perfregion LIBRARY NAMELINK_SKIP)

if(PERFREGION_TOOLS)
  target_link_libraries(perfregion::profile INTERFACE perfregion_profile)
  install(TARGETS perfregion_profile LIBRARY NAMELINK_SKIP)
else()
  message(STATUS "perfregion: the command and perfregion::profile need -DPERFREGION_TOOLS=ON")
endif()
