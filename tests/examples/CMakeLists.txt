bridle_pytest(examples)
