include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_compile_definitions(BRIDLE_KERNEL_DIR="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(jobs)
add_subdirectory(plan)
