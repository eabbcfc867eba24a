add_executable(jobs_bench main.cpp)
target_link_libraries(jobs_bench PRIVATE Bridle::bridle fmt::fmt Threads::Threads)
