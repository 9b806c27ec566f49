find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

target_sources(catena_models PRIVATE
  file.cpp
  importer.cpp
  layers.cpp
  shape_operators.cpp)
target_link_libraries(catena_models PRIVATE onnx_proto)
