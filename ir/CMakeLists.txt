heddle_layer(ir support)
target_link_libraries(heddle_ir PUBLIC m)
