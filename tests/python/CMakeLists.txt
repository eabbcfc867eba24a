# These run through an installed wheel, so they do not follow this build's flags.
if(BRIDLE_PYTHON)
  add_test(NAME python COMMAND ${PROJECT_SOURCE_DIR}/python/wheel run
    -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES COST 1000) # Long, so it starts first.
endif()
