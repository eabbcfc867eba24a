bridle_test(batch bridle)
target_include_directories(batch_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
