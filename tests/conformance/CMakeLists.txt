find_library(BRIDLE_MPFR mpfr REQUIRED)

bridle_test(conformance bridle_test_support ${BRIDLE_MPFR})
target_sources(conformance_tests PRIVATE fixture.cpp grid.cpp operations.cpp)
