find_library(CSV_LIBRARY csv REQUIRED)
target_sources(catena_models PRIVATE ../formats/csv.cpp ../models/layer_list.cpp)
target_link_libraries(catena_models PRIVATE ${CSV_LIBRARY})

find_package(TBB REQUIRED)
add_library(catena_sweep STATIC
  grid.cpp
  page.cpp
  sweep.cpp
  tables.cpp
  wire.cpp
  workload.cpp)
catena_embed(catena_sweep sweep_page.inc page.css)
target_link_libraries(catena_sweep PUBLIC catena::host PRIVATE catena::models TBB::tbb)
target_link_libraries(catena PRIVATE catena_sweep)
catena_quick_build(catena_sweep)
target_compile_definitions(catena_sweep PRIVATE CATENA_VERSION="${PROJECT_VERSION}")
