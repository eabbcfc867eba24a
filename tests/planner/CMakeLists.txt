if(BRIDLE_VULKAN AND BRIDLE_LLVM)
  bridle_test(planner bridle_test_support pretend_vulkan bridle_plan Threads::Threads)
endif()
