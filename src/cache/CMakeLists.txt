find_path(BRIDLE_SODIUM_HEADERS sodium.h REQUIRED)
find_library(BRIDLE_SODIUM sodium REQUIRED)

bridle_layer(cache bridle_base ${BRIDLE_SODIUM})
target_include_directories(bridle_cache SYSTEM PRIVATE ${BRIDLE_SODIUM_HEADERS})
