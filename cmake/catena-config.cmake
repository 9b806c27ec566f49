# find_package(catena) gives the static libraries catena::sim, catena::kernels and catena::systemc.

include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(PkgConfig)
find_dependency(TBB)
find_dependency(Threads)
find_dependency(tomlplusplus)
pkg_check_modules(Highway REQUIRED QUIET IMPORTED_TARGET libhwy)
pkg_check_modules(SystemC REQUIRED QUIET IMPORTED_TARGET systemc)

include(${CMAKE_CURRENT_LIST_DIR}/catena-targets.cmake)
