# The package `catena`. pip builds it, and so does a plain build whose Python has nanobind: see build/python.
if(SKBUILD)
  set(needed REQUIRED)
else()
  set(Python_EXECUTABLE ${CATENA_PYTHON})
  set(needed QUIET)
endif()
find_package(Python 3.11 ${needed} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(nanobind CONFIG ${needed} HINTS ${Python_SITELIB})
endif()
if(NOT nanobind_FOUND)
  message(STATUS "${CATENA_PYTHON} has no nanobind or no headers: building without the Python package")
  return()
endif()

nanobind_add_module(catena_python NB_SUPPRESS_WARNINGS
  bind_device.cpp
  bind_kernels.cpp
  bind_networks.cpp
  bind_sweeps.cpp
  module.cpp)
target_link_libraries(catena_python PRIVATE catena::models catena_sweep)
target_link_options(catena_python PRIVATE LINKER:--as-needed)
target_compile_definitions(catena_python PRIVATE CATENA_VERSION="${PROJECT_VERSION}")
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF EXPORT_COMPILE_COMMANDS OFF)

set(package ${PROJECT_BINARY_DIR}/python/catena)
set_target_properties(catena_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS catena/*.py catena/*.pyi catena/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS catena_python LIBRARY DESTINATION . COMPONENT python)
  install(FILES ${sources} DESTINATION . COMPONENT python)
  install(FILES _catena_command.py DESTINATION .. COMPONENT python)
endif()
