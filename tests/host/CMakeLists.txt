bridle_test(host bridle Threads::Threads)
