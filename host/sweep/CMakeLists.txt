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
# The time goes into planning and simulation, which are elsewhere.
target_compile_options(catena_sweep PRIVATE -O1)
set_source_files_properties(wire.cpp PROPERTIES COMPILE_DEFINITIONS CATENA_VERSION="${PROJECT_VERSION}")
