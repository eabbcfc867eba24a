# A user's project, of one source file in one language.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES ${LANGUAGE})

if(CHECKOUT)
  add_subdirectory(${CHECKOUT} bridle)
else()
  find_package(Bridle ${WANTED} REQUIRED)
endif()

add_executable(program ${SOURCE})
target_link_libraries(program PRIVATE Bridle::bridle)
