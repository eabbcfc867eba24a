# No part of the public API, so only the Python package's own copy of the library has it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bridle_split OBJECT ${sources})
target_link_libraries(bridle_split PUBLIC bridle_runtime)
if(SKBUILD)
  target_link_libraries(bridle PRIVATE bridle_split)
endif()
