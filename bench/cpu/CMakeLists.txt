# ISPC's 16-lane target for the machine that builds.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -dM -E -x c++ /dev/null OUTPUT_VARIABLE macros ERROR_QUIET)
if(macros MATCHES "__AVX512BW__")
  set(ispc_target avx512skx-i32x16)
elseif(macros MATCHES "__AVX2__")
  set(ispc_target avx2-i32x16)
elseif(macros MATCHES "__AVX__")
  set(ispc_target avx1-i32x16)
elseif(macros MATCHES "__ARM_NEON")
  set(ispc_target neon-i8x16)
else()
  set(ispc_target sse4-i8x16)
endif()

set(BRIDLE_ISPC_TARGET "" CACHE STRING "ISPC's target, such as avx512skx-i32x16, if the peers are for another machine")
if(BRIDLE_ISPC_TARGET)
  set(ispc_target ${BRIDLE_ISPC_TARGET})
endif()

# A target of its own, so that the linter knows how to compile it on a machine without ISPC.
add_library(cpu_bench_driver OBJECT main.cpp workloads.cpp)
target_link_libraries(cpu_bench_driver PUBLIC Bridle::bridle fmt::fmt)
target_compile_definitions(cpu_bench_driver PRIVATE BRIDLE_ISPC_TARGET="${ispc_target}")

find_program(BRIDLE_ISPC ispc PATHS ${PROJECT_SOURCE_DIR}/.tools/ispc/bin)
if(BRIDLE_ISPC)
  # ISPC's defaults are the rules of the comparison: FMA, exact divide and root, its own maths library.
  add_custom_command(OUTPUT peers.o
    COMMAND ${BRIDLE_ISPC} -O3 --pic --wno-perf --target=${ispc_target} ${CMAKE_CURRENT_SOURCE_DIR}/peers.ispc -o peers.o
    DEPENDS peers.ispc)
  add_executable(cpu_bench ${CMAKE_CURRENT_BINARY_DIR}/peers.o)
  target_link_libraries(cpu_bench PRIVATE cpu_bench_driver)
endif()
