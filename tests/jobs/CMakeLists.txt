bridle_test(jobs bridle_test_support Threads::Threads)
