# What several suites need. It uses only the public API, and no GoogleTest.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bridle_test_support STATIC ${sources})
target_include_directories(bridle_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(bridle_test_support PRIVATE -O1)
target_link_libraries(bridle_test_support PUBLIC bridle fmt::fmt)
