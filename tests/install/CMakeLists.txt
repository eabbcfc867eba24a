if(BRIDLE_INSTALL)
  bridle_pytest(install)
  # The programs are built as the library was, which matters under a sanitizer.
  set_property(TEST install APPEND PROPERTY ENVIRONMENT
    BRIDLE_BUILD=${PROJECT_BINARY_DIR} BRIDLE_VERSION=${PROJECT_VERSION} CMAKE=${CMAKE_COMMAND}
    CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} "CFLAGS=${CMAKE_CXX_FLAGS}" "CXXFLAGS=${CMAKE_CXX_FLAGS}")
endif()

# Not built here, but it gives the linter the file's flags.
add_executable(catch_error EXCLUDE_FROM_ALL catch_error.cpp)
target_link_libraries(catch_error PRIVATE Bridle::bridle)
