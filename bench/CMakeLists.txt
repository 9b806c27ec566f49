find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)

add_executable(catena_speed onednn.cpp speed.cpp speed_cases.cpp)
target_include_directories(catena_speed SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(catena_speed PRIVATE catena::host ${DNNL_LIBRARY})
set_target_properties(catena_speed PROPERTIES OUTPUT_NAME catena-speed)
catena_quick_build(catena_speed)

add_executable(catena_kernel_table kernel_table.cpp networks.cpp)
target_link_libraries(catena_kernel_table PRIVATE catena::host)
set_target_properties(catena_kernel_table PROPERTIES OUTPUT_NAME catena-kernels)
catena_quick_build(catena_kernel_table)
