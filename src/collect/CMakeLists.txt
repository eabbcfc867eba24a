bridle_layer(collect bridle_ir)
