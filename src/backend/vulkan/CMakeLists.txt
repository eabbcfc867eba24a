# The loader is opened at run time, so only the headers are needed here.
find_path(BRIDLE_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)

bridle_layer(vulkan bridle_spirv bridle_passes bridle_analysis bridle_cache ${CMAKE_DL_LIBS})
target_include_directories(bridle_vulkan SYSTEM PUBLIC ${BRIDLE_VULKAN_HEADERS})
