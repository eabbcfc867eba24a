bridle_layer(plan bridle_base)
