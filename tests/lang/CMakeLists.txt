bridle_test(lang bridle_lang bridle_analysis)
