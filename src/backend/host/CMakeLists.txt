bridle_layer(host bridle_collect)
