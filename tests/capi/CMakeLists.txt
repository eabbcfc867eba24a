bridle_test(capi bridle Threads::Threads)

# The C layer calls the whole C++ API, so this links only if all of that is exported and it uses nothing else.
add_library(capi_from_outside SHARED $<TARGET_OBJECTS:bridle_capi>)
target_link_libraries(capi_from_outside PRIVATE bridle fmt::fmt)
target_link_options(capi_from_outside PRIVATE LINKER:--no-undefined)
set_target_properties(capi_from_outside PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
