perfregion_layer(core collect format os common)

# The public functions are in core and collect, where nothing else refers to them.
set(exported $<TARGET_OBJECTS:perfregion_core> $<TARGET_OBJECTS:perfregion_collect>)
set(helpers perfregion_format perfregion_os perfregion_common)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
                   $<INSTALL_INTERFACE:include>)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libperfregion.map)

add_library(perfregion SHARED ${exported})
target_include_directories(perfregion INTERFACE ${public_headers})
target_link_libraries(perfregion PRIVATE ${helpers})
set_target_properties(perfregion PROPERTIES LINKER_LANGUAGE C SOVERSION 1
                                            LINK_DEPENDS ${version_script})
# nodelete: a thread's destructor must outlive dlclose. now: no lazy binding inside a region.
target_link_options(perfregion PRIVATE LINKER:--version-script=${version_script}
                    LINKER:--gc-sections LINKER:-z,noseparate-code
                    LINKER:-z,nodelete LINKER:-z,now LINKER:-z,relro)

# The archive is one object whose inner names are local, so that none can clash with the program's.
set(merged ${CMAKE_CURRENT_BINARY_DIR}/perfregion.o)
list(TRANSFORM helpers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE helper_archives)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_LINKER} -r -o ${merged} ${exported} ${helper_archives}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  DEPENDS perfregion_core perfregion_collect ${helpers}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(perfregion_static STATIC ${merged})
target_include_directories(perfregion_static INTERFACE ${public_headers})
set_target_properties(perfregion_static PROPERTIES LINKER_LANGUAGE C OUTPUT_NAME perfregion
                                                   ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
