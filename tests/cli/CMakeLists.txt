bridle_pytest(cli)
