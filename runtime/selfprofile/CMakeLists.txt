file(GLOB sources CONFIGURE_DEPENDS *.c)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libperfregion-profile.map)

add_library(perfregion_profile SHARED ${sources})
target_link_libraries(perfregion_profile PUBLIC perfregion PRIVATE perfregion_report)
set_target_properties(perfregion_profile PROPERTIES OUTPUT_NAME perfregion-profile SOVERSION 1
                      INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON
                      LINK_DEPENDS ${version_script})
# nodelete: a running profiler's thread must outlive dlclose.
target_link_options(perfregion_profile PRIVATE LINKER:--version-script=${version_script}
                    LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,now LINKER:-z,relro)
