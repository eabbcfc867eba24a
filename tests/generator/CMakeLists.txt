# Random kernels and their comparison with the interpreter. Other suites may link it: it needs no GoogleTest.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(_test|/main|/widths)\\.cpp$")
add_library(bridle_generator STATIC ${sources})
target_compile_options(bridle_generator PRIVATE -O1)
target_link_libraries(bridle_generator PUBLIC bridle_test_support)

# It holds the runtime itself, because the library exports no way to choose a width.
add_executable(random_kernels main.cpp widths.cpp)
set_target_properties(random_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(random_kernels PRIVATE -O1)
target_link_libraries(random_kernels PRIVATE bridle_generator bridle_runtime Threads::Threads)
target_link_options(random_kernels PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:--gc-sections)
add_test(NAME random_kernels COMMAND random_kernels --count 30 --jobs 2)
add_test(NAME random_pipelines COMMAND random_kernels --pipelines --count 15 --jobs 2)

bridle_test(generator bridle_generator)

if(BRIDLE_LLVM)
  # Among the largest that it makes, which cpu must not decline.
  add_test(NAME large_pipeline COMMAND random_kernels --pipelines --seed 262 --count 1 --devices cpu)
endif()
