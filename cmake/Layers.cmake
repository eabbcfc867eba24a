# Makes the sources of the current folder, and those below it, the static library bridle_<name>, which links only what follows the name.
function(bridle_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(bridle_${name} STATIC ${sources})
  target_include_directories(bridle_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(bridle_${name} PUBLIC ${ARGN})
endfunction()
