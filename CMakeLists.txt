cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of an optimised build")
project(Bridle VERSION 0.1.0 LANGUAGES C CXX)

option(BRIDLE_LLVM "Build the cpu device, which needs LLVM 19" ON)
option(BRIDLE_VULKAN "Build the gpu device, which needs the Vulkan and SPIR-V headers" ON)
option(BRIDLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(bench EXCLUDE_FROM_ALL)

if(BRIDLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
