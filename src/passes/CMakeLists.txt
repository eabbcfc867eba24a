bridle_layer(passes bridle_analysis)
