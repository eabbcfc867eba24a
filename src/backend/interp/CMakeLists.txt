bridle_layer(interp bridle_collect bridle_host)
