file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(bridle_runtime OBJECT ${sources})
target_link_libraries(bridle_runtime PUBLIC bridle_lang bridle_passes bridle_interp bridle_admission bridle_plan
  bridle_schedule bridle_cache)
target_compile_definitions(bridle_runtime PRIVATE BRIDLE_VERSION="${PROJECT_VERSION}")
if(TARGET bridle_llvm)
  target_link_libraries(bridle_runtime PUBLIC bridle_llvm)
  target_compile_definitions(bridle_runtime PRIVATE BRIDLE_HAS_LLVM)
endif()
if(TARGET bridle_vulkan)
  target_link_libraries(bridle_runtime PUBLIC bridle_vulkan)
  target_compile_definitions(bridle_runtime PRIVATE BRIDLE_HAS_VULKAN)
endif()

add_library(bridle SHARED)
add_library(Bridle::bridle ALIAS bridle)
target_include_directories(bridle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# The condition spares a project that has enabled only C.
target_compile_features(bridle PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_link_libraries(bridle PRIVATE bridle_runtime)
if(NOT SKBUILD) # A wheel cannot hold the symbolic links.
  # The soname stays for as long as the C ABI does. The C++ symbols carry a version of their own.
  set_target_properties(bridle PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()

# Exported, LLVM's symbols would take the place of those in a Vulkan driver's own LLVM, and crash it.
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${exports} @ONLY)
set_property(TARGET bridle APPEND PROPERTY LINK_DEPENDS ${exports})
target_link_options(bridle PRIVATE
  LINKER:--version-script=${exports} LINKER:--exclude-libs,ALL LINKER:--gc-sections)
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize) # Clang leaves a sanitizer's own symbols to the program.
  target_link_options(bridle PRIVATE LINKER:--no-undefined)
endif()
# The cache's keys hold the build's id. keep_statics.cpp needs the other two.
target_link_options(bridle PRIVATE LINKER:--build-id=sha1  LINKER:-z,nodelete)
target_link_options(bridle_runtime INTERFACE LINKER:--wrap=__cxa_atexit)
