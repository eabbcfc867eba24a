# Needs a Python with NumPy, Pillow and pytest: the one that ./dev sets up, or else the system's.
find_program(python python3 HINTS ${PROJECT_SOURCE_DIR}/.tools/venv/bin NO_CACHE REQUIRED)
add_test(NAME cli COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT BRIDLE_PROGRAM=$<TARGET_FILE:bridle_cli>)
