add_library(catena_systemc STATIC
  array_module.cpp
  bus_dma.cpp)
add_library(catena::systemc ALIAS catena_systemc)
set_target_properties(catena_systemc PROPERTIES EXPORT_NAME systemc)
target_include_directories(catena_systemc PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/host>)
target_link_libraries(catena_systemc PUBLIC catena::kernels PkgConfig::SystemC)
target_compile_definitions(catena_systemc PUBLIC ${CATENA_SYSTEMC_STANDARD})
catena_quick_build(catena_systemc)
