bridle_test(jobs bridle_test_support Threads::Threads)

add_executable(plugin_host ${PROJECT_SOURCE_DIR}/examples/plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE Bridle::bridle)
add_test(NAME plugin_host COMMAND plugin_host)
set_tests_properties(plugin_host PROPERTIES
  PASS_REGULAR_EXPRESSION "greedy is refused: element_too_heavy.*settle is unloaded: over_budget.*2 plug-ins are left")
