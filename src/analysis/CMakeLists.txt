bridle_layer(analysis bridle_ir)
