bridle_pytest(language)
