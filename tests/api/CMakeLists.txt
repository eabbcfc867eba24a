bridle_test(api bridle_test_support Threads::Threads fmt::fmt)

add_executable(first_program ${PROJECT_SOURCE_DIR}/examples/first_program.cpp)
target_link_libraries(first_program PRIVATE Bridle::bridle)
add_test(NAME first_program COMMAND first_program)
# Each of 3 elements: itself, its output, a read, a root at 4, a product and an assignment.
set_tests_properties(first_program PROPERTIES PASS_REGULAR_EXPRESSION "^6 after 27 ops")
