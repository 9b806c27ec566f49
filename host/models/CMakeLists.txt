# A library of its own, so that programs built by `catena cc` load no reader's libraries.
add_library(catena_models STATIC
  model.cpp
  model_options.cpp)
add_library(catena::models ALIAS catena_models)
target_link_libraries(catena_models PUBLIC catena::host)
target_link_libraries(catena PRIVATE catena::models)
set_source_files_properties(model_options.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_subdirectory(onnx)
