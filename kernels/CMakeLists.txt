find_package(TBB REQUIRED)

catena_layer(kernels
  classic_conv.cpp
  classic_matmul.cpp
  pieces.cpp
  plan.cpp
  shapes.cpp)
target_link_libraries(catena_kernels PUBLIC catena::sim PRIVATE TBB::tbb)
