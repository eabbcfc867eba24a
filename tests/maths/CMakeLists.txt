find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

add_library(maths_support STATIC fingerprint.cpp functions.cpp oracle.cpp samples.cpp)
target_include_directories(maths_support SYSTEM PUBLIC ${MPFR_INCLUDE_DIR})
target_link_libraries(maths_support PUBLIC bridle_test_support ${MPFR_LIBRARY})

bridle_test(maths maths_support)

# Too slow for CTest: see docs/maths.md.
add_executable(maths_sweep EXCLUDE_FROM_ALL sweep.cpp worst_error.cpp)
target_link_libraries(maths_sweep PRIVATE maths_support Threads::Threads)
