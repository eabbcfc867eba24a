bridle_test(cache bridle_cache)
