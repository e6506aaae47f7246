perfregion_sources(runtime *.c)

set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
                   $<INSTALL_INTERFACE:include>)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libperfregion.map)

add_library(perfregion SHARED $<TARGET_OBJECTS:perfregion_runtime>)
target_include_directories(perfregion INTERFACE ${public_headers})
set_target_properties(perfregion PROPERTIES SOVERSION 1 LINK_DEPENDS ${version_script})
# nodelete: a thread's destructor must outlive dlclose. now: no lazy binding inside a region.
target_link_options(perfregion PRIVATE LINKER:--version-script=${version_script}
                    LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,now LINKER:-z,relro)

# The archive keeps one member for each file, so that a program links only what it can reach.
add_library(perfregion_static STATIC $<TARGET_OBJECTS:perfregion_runtime>)
target_include_directories(perfregion_static INTERFACE ${public_headers})
set_target_properties(perfregion_static PROPERTIES OUTPUT_NAME perfregion
                                                   ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_custom_command(TARGET perfregion_static POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DARCHIVE=$<TARGET_FILE:perfregion_static>
                           -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/prefix_symbols.cmake)
