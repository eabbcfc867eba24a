# Every installed file finds the others by relative paths, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS bridle EXPORT Bridle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/bridle TYPE INCLUDE)

file(RELATIVE_PATH program_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET bridle_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/${program_to_library})
install(TARGETS bridle_cli)

# The library's own dependencies are all private, so the list of its targets is the whole package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Bridle)
install(EXPORT Bridle NAMESPACE Bridle:: FILE BridleConfig.cmake DESTINATION ${package_folder})
set(generated ${PROJECT_BINARY_DIR}/package)
write_basic_package_version_file(${generated}/BridleConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/BridleConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH library_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/bridle.pc.in ${generated}/bridle.pc @ONLY)
install(FILES ${generated}/bridle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
