find_package(GTest REQUIRED)

# Most of a test's build goes into the templates that they all use.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

# Makes one GoogleTest program, and one CTest entry, of the *_test.cpp files in the current folder.
function(bridle_test name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_tests PRIVATE BRIDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name}_tests PRIVATE -O1)
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main GTest::gmock ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endfunction()

# Makes one CTest entry of the test_*.py files in the current folder, which run the program through runner.py.
# They need a Python with NumPy, Pillow and pytest: the one that ./dev sets up, or else the system's.
function(bridle_pytest name)
  find_program(python python3 HINTS ${PROJECT_SOURCE_DIR}/.tools/venv/bin NO_CACHE REQUIRED)
  add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BRIDLE_PROGRAM=$<TARGET_FILE:bridle_cli>)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
