bridle_layer(base fmt::fmt)
