find_package(tomlplusplus REQUIRED)
pkg_check_modules(Hdf5 REQUIRED IMPORTED_TARGET GLOBAL hdf5)
# Debian's shared HDF5 loads curl and thirty more libraries, which takes a third of the program's start. Its static one
# needs none of them, but suits only a program.
find_library(HDF5_ARCHIVE libhdf5.a HINTS ${Hdf5_LIBRARY_DIRS} REQUIRED)
add_library(Hdf5 INTERFACE)
target_include_directories(Hdf5 SYSTEM INTERFACE ${Hdf5_INCLUDE_DIRS})
target_link_libraries(Hdf5 INTERFACE
  "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${HDF5_ARCHIVE};sz;z,PkgConfig::Hdf5>")
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET GLOBAL libzip)

# A library of its own, so that programs built by `catena cc` load no reader's libraries.
add_library(catena_models STATIC
  ../formats/child_process.cpp
  ../formats/hdf5.cpp
  ../formats/pickle.cpp
  ../formats/zip.cpp
  foreign.cpp
  keras/binding.cpp
  keras/builder.cpp
  keras/config.cpp
  keras/elementwise_layers.cpp
  keras/keras.cpp
  keras/settings.cpp
  keras/shaping_layers.cpp
  keras/weighted_layers.cpp
  model_file.cpp
  model_options.cpp
  toml/architecture.cpp
  toml/draft.cpp
  toml/entry.cpp
  toml/export.cpp
  toml/layers.cpp
  weights/array_sources.cpp
  weights/keras_source.cpp
  weights/reading.cpp
  weights/weight_file.cpp)
add_library(catena::models ALIAS catena_models)
target_link_libraries(catena_models PUBLIC catena::host PRIVATE Hdf5 PkgConfig::Zip tomlplusplus::tomlplusplus)
target_link_libraries(catena PRIVATE catena::models)
catena_quick_build(catena_models)

add_subdirectory(onnx)
