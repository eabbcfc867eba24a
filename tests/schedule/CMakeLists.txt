bridle_test(schedule bridle_schedule)
