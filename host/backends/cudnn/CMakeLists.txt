find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDNN_INCLUDE_DIR}/../lib)
endif()
if(NOT (CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY AND TARGET CUDA::cublas))
  message(STATUS "CUDA with cuDNN was not found: building without the cudnn backend")
  return()
endif()

add_library(catena_cudnn_descriptors STATIC descriptors.cpp)
target_include_directories(catena_cudnn_descriptors SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR})
target_link_libraries(catena_cudnn_descriptors PUBLIC catena::host CUDA::cudart CUDA::cublas ${CUDNN_LIBRARY})
# cuDNN 9 deprecates the descriptor interface in favour of graphs, and still provides it.
target_compile_options(catena_cudnn_descriptors PUBLIC -Wno-deprecated-declarations)

add_library(catena_cudnn MODULE algebra.cpp layers.cpp plugin.cpp products.cpp)
target_link_libraries(catena_cudnn PRIVATE catena_cudnn_descriptors)
catena_quick_build(catena_cudnn)
# It uses none of the simulator's libraries.
target_link_options(catena_cudnn PRIVATE LINKER:--as-needed LINKER:--no-undefined)
set_target_properties(catena_cudnn PROPERTIES OUTPUT_NAME catena-cudnn)
add_dependencies(catena catena_cudnn)
