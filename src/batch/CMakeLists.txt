# Objects, since the library exports nothing of a static layer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bridle_batch OBJECT ${sources})
target_link_libraries(bridle_batch PUBLIC bridle_base)
target_link_libraries(bridle PRIVATE bridle_batch)
