bridle_layer(interp bridle_ir)
