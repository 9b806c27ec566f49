find_library(CSV_LIBRARY csv REQUIRED)
target_sources(catena_models PRIVATE ../formats/csv.cpp ../models/layer_list.cpp)
target_link_libraries(catena_models PRIVATE ${CSV_LIBRARY})
