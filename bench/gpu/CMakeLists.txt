# A target of its own, so that the linter knows how to compile it on a machine without CUDA.
add_library(gpu_bench_driver OBJECT main.cpp)
target_link_libraries(gpu_bench_driver PUBLIC Bridle::bridle fmt::fmt)

# nvcc is called by hand, so that configuring the project never depends on CUDA.
find_program(BRIDLE_NVCC nvcc PATHS /usr/local/cuda/bin)
if(BRIDLE_NVCC AND BRIDLE_VULKAN)
  find_package(CUDAToolkit QUIET)
endif()
if(TARGET CUDA::cudart_static)
  set(BRIDLE_CUDA_ARCH all-major CACHE STRING "What nvcc's -arch is given for the GPU benchmark's peers")
  # nvcc's defaults are the rules of the comparison: FMA, exact divide and root, its own maths library.
  add_custom_command(OUTPUT peers.o
    COMMAND ${BRIDLE_NVCC} -O3 -std=c++17 -arch=${BRIDLE_CUDA_ARCH} -Xcompiler=-fPIC
      -c ${CMAKE_CURRENT_SOURCE_DIR}/peers.cu -o peers.o
    DEPENDS peers.cu peers.hpp)
  add_executable(gpu_bench ${CMAKE_CURRENT_BINARY_DIR}/peers.o)
  target_link_libraries(gpu_bench PRIVATE gpu_bench_driver CUDA::cudart_static)
endif()
