# The library has the Array in which the interpreter hands over emitted values.
bridle_test(analysis bridle_lang bridle_analysis bridle_interp bridle)
