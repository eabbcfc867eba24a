find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
# Static, and with this machine's target alone: the process starts several times faster.
llvm_map_components_to_libnames(llvm_libraries OrcJIT ScalarOpts nativecodegen)

bridle_layer(llvm bridle_passes bridle_collect bridle_host bridle_cache)
target_include_directories(bridle_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(bridle_llvm PRIVATE ${llvm_libraries})
# GCC misreads LLVM's own allocators once it has inlined them.
target_compile_options(bridle_llvm PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
