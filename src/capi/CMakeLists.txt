# It links no layer, so it can reach only the public C++ API.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bridle_capi OBJECT ${sources})
target_include_directories(bridle_capi PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bridle_capi PRIVATE fmt::fmt)
target_link_libraries(bridle PRIVATE bridle_capi)
