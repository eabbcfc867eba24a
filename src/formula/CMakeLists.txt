# Objects, since nothing in the library calls them and an archive's would be left out.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bridle_formula OBJECT ${sources})
target_link_libraries(bridle_formula PUBLIC bridle_lang)
target_link_libraries(bridle PRIVATE bridle_formula)
