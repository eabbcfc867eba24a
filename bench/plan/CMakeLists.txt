add_executable(plan_bench main.cpp cuda_launch.cpp)
target_link_libraries(plan_bench PRIVATE Bridle::bridle fmt::fmt ${CMAKE_DL_LIBS})
