bridle_layer(admission bridle_base)
