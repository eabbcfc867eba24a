find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

# Apart, for the fuzzers.
file(GLOB sources CONFIGURE_DEPENDS base/*.cpp csv/*.cpp files/*.cpp)
add_library(bridle_files STATIC ${sources})
target_include_directories(bridle_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bridle_files PUBLIC Bridle::bridle PNG::PNG fmt::fmt Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS *.cpp reply/*.cpp)
add_executable(bridle_cli ${sources})
target_link_libraries(bridle_cli PRIVATE bridle_files CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(bridle_cli PROPERTIES OUTPUT_NAME bridle RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# These two run once and spend most of their build time in header-only libraries.
set_source_files_properties(call.cpp reply/json_reply.cpp PROPERTIES COMPILE_OPTIONS -O0)
