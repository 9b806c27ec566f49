find_package(TBB REQUIRED)

catena_layer(kernels
  classic_conv.cpp
  classic_matmul.cpp
  copier.cpp
  elementwise.cpp
  estimate.cpp
  layout.cpp
  matrix_vector.cpp
  packing.cpp
  pieces.cpp
  plan.cpp
  planner.cpp
  prediction.cpp
  reshaping.cpp
  run.cpp
  search.cpp
  sequencer.cpp
  shapes.cpp
  staging.cpp
  tile_program.cpp
  tiled_plan.cpp
  tiling.cpp)
target_link_libraries(catena_kernels PUBLIC catena::sim PRIVATE TBB::tbb)
