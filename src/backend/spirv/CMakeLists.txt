find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

bridle_layer(spirv bridle_passes)
target_link_libraries(bridle_spirv PRIVATE SPIRV-Headers::SPIRV-Headers SPIRV-Tools-static)
