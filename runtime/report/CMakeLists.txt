perfregion_layer(report format os common)
target_link_libraries(perfregion_report PUBLIC m)
