find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(bridle_cli ${sources})
target_include_directories(bridle_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bridle_cli PRIVATE
  Bridle::bridle CLI11::CLI11 nlohmann_json::nlohmann_json PNG::PNG fmt::fmt Threads::Threads)
set_target_properties(bridle_cli PROPERTIES OUTPUT_NAME bridle RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# These two run once and spend most of their build time in header-only libraries.
set_source_files_properties(call.cpp reply/json_reply.cpp PROPERTIES COMPILE_OPTIONS -O0)
