bridle_layer(schedule bridle_collect Threads::Threads)
