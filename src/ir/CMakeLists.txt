bridle_layer(ir bridle_base)
