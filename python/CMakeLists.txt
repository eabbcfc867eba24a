# The wheel's native files. Outside a wheel's build this only compiles the extension, for the linters.
if(NOT SKBUILD)
  find_program(Python_EXECUTABLE python3 HINTS ${PROJECT_SOURCE_DIR}/.tools/venv/bin REQUIRED)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Asked afresh each time, since pip's build environment moves.
function(ask_python answer code)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${code}" OUTPUT_VARIABLE output
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${answer} ${output} PARENT_SCOPE)
endfunction()
ask_python(nanobind_DIR "import nanobind; print(nanobind.cmake_dir())")
ask_python(numpy_headers "import numpy; print(numpy.get_include())")
find_package(nanobind REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(bridle_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN bridle ${sources})
target_include_directories(bridle_python SYSTEM PRIVATE ${numpy_headers})
target_include_directories(bridle_python PRIVATE ${PROJECT_SOURCE_DIR}/src) # For split/split.hpp alone.
target_link_libraries(bridle_python PRIVATE Bridle::bridle Threads::Threads)
set_target_properties(bridle_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(SKBUILD)
  set_target_properties(bridle_python PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(bridle_cli PROPERTIES INSTALL_RPATH $ORIGIN/..)
  install(TARGETS bridle bridle_python bridle_cli LIBRARY DESTINATION bridle RUNTIME DESTINATION bridle/bin)
  install(FILES _bridle_command.py DESTINATION .)
else()
  set_target_properties(bridle_python PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
