bridle_test(formula bridle Threads::Threads)

# What the Python tests, and the benchmark, call formulas through.
add_library(formula_driver MODULE driver.cpp)
target_link_libraries(formula_driver PRIVATE bridle)
bridle_pytest(numexpr)
set_property(TEST numexpr APPEND PROPERTY ENVIRONMENT BRIDLE_FORMULA_DRIVER=$<TARGET_FILE:formula_driver>)
