perfregion_layer(cli report format os common)

add_executable(perfregion_command main.c)
set_target_properties(perfregion_command PROPERTIES OUTPUT_NAME perfregion)
target_link_libraries(perfregion_command PRIVATE perfregion_cli)
target_link_options(perfregion_command PRIVATE LINKER:--gc-sections)
