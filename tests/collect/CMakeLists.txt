find_library(BRIDLE_MPFR mpfr REQUIRED)

bridle_test(collect bridle_collect ${BRIDLE_MPFR})
