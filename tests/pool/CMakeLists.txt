if(BRIDLE_VULKAN)
  # It has the loader's soname, so a program that links it gets it from dlopen too.
  find_library(BRIDLE_VULKAN_LOADER libvulkan.so.1 REQUIRED)
  add_library(pretend_vulkan SHARED pretend_vulkan.cpp)
  set_target_properties(pretend_vulkan PROPERTIES OUTPUT_NAME vulkan SOVERSION 1 CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/loader)
  target_compile_definitions(pretend_vulkan PRIVATE REAL_LOADER="${BRIDLE_VULKAN_LOADER}")
  target_include_directories(pretend_vulkan SYSTEM PUBLIC ${BRIDLE_VULKAN_HEADERS})
  target_link_libraries(pretend_vulkan PRIVATE ${CMAKE_DL_LIBS})

  bridle_test(pool bridle_test_support pretend_vulkan Threads::Threads)
endif()
