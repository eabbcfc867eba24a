from _bridle_command import main

main()
