bridle_test(api bridle Threads::Threads)
