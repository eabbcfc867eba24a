if(BRIDLE_VULKAN)
  find_package(SPIRV-Tools REQUIRED)
  bridle_test(gpu bridle_generator bridle_lang bridle_vulkan SPIRV-Tools-static)
endif()
