file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(perfregion_cli STATIC ${sources})
target_link_libraries(perfregion_cli PUBLIC perfregion_report)

add_executable(perfregion_command main.c)
set_target_properties(perfregion_command PROPERTIES OUTPUT_NAME perfregion)
target_link_libraries(perfregion_command PRIVATE perfregion_cli)
target_link_options(perfregion_command PRIVATE LINKER:--gc-sections)
