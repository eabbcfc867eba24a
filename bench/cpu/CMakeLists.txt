# What suite.py loads: Bridle as it is, and a copy of it that neither counts nor checks bounds.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(bench_bridle MODULE jobs.cpp)
target_link_libraries(bench_bridle PRIVATE Bridle::bridle)

# This object comes before the library's own, and so takes its place.
add_library(bench_prepare OBJECT ${PROJECT_SOURCE_DIR}/src/passes/prepare.cpp)
target_compile_definitions(bench_prepare PRIVATE guard_memory=leave_out_guards)
target_link_libraries(bench_prepare PRIVATE bridle_passes)
set_target_properties(bench_prepare PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(bench_unguarded MODULE jobs.cpp unguarded.cpp)
target_link_libraries(bench_unguarded PRIVATE bench_prepare bridle_runtime)
target_link_options(bench_unguarded PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--no-undefined)
