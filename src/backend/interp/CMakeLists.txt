bridle_layer(interp bridle_collect)
