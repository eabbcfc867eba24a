if(BRIDLE_LLVM)
  bridle_test(native bridle_generator bridle_runtime)
  target_link_options(native_tests PRIVATE LINKER:--exclude-libs,ALL)
endif()
