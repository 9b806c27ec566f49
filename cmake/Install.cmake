# What `cmake --install` and CPack hold. Everything is found relative to the program, so the tree may be moved.

include(CMakePackageConfigHelpers)

install(TARGETS catena RUNTIME DESTINATION bin COMPONENT program)
install(TARGETS catena_runtime LIBRARY DESTINATION lib COMPONENT program)
if(TARGET catena_cudnn)
  set_target_properties(catena_cudnn PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS catena_cudnn LIBRARY DESTINATION lib COMPONENT cudnn)
endif()

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/catena COMPONENT manual)
install(DIRECTORY docs examples DESTINATION share/doc/catena COMPONENT manual PATTERN __pycache__ EXCLUDE)

install(TARGETS catena_sim catena_kernels catena_systemc EXPORT catena ARCHIVE DESTINATION lib COMPONENT library)
install(DIRECTORY sim kernels DESTINATION include/catena COMPONENT library
  FILES_MATCHING PATTERN *.hpp PATTERN presets EXCLUDE)
install(DIRECTORY host/systemc DESTINATION include/catena/host COMPONENT library FILES_MATCHING PATTERN *.hpp)
install(EXPORT catena NAMESPACE catena:: FILE catena-targets.cmake DESTINATION lib/cmake/catena COMPONENT library)
write_basic_package_version_file(catena-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/catena-config.cmake ${PROJECT_BINARY_DIR}/catena-config-version.cmake
  DESTINATION lib/cmake/catena COMPONENT library)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Catena authors")
set(CPACK_PACKAGE_DESCRIPTION "Runs convolutions, matrix products, whole networks and IMAX C, and tells what they cost.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The plug-in is a package of its own, so that the rest does not depend on CUDA.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program manual library)
set(CPACK_COMPONENT_PROGRAM_GROUP main)
set(CPACK_COMPONENT_MANUAL_GROUP main)
set(CPACK_COMPONENT_LIBRARY_GROUP main)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME catena)
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev, make")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS
  "libfmt-dev, libhwy-dev, libsystemc-dev, libtbb-dev, libtomlplusplus-dev, pkg-config")
if(TARGET catena_cudnn)
  list(APPEND CPACK_COMPONENTS_ALL cudnn)
  set(CPACK_DEBIAN_CUDNN_PACKAGE_DEPENDS "catena (= ${PROJECT_VERSION})")
  # CUDA is often installed without Debian's packages.
  set(CPACK_DEBIAN_CUDNN_PACKAGE_SHLIBDEPS OFF)
endif()
include(CPack)
