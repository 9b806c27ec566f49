find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(pegtl 3.2 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

catena_layer(host
  backends/comparison.cpp
  backends/cpu.cpp
  backends/cpu_layers.cpp
  backends/cudnn_loader.cpp
  backends/difference.cpp
  formats/elements.cpp
  formats/npy.cpp
  formats/npy_header.cpp
  formats/output_file.cpp
  formats/pictures.cpp
  formats/samples.cpp
  formats/tensor.cpp)
target_link_libraries(catena_host
  PUBLIC catena::kernels CLI11::CLI11 nlohmann_json::nlohmann_json
  PRIVATE Eigen3::Eigen taocpp::pegtl ZLIB::ZLIB PkgConfig::stb ${CMAKE_DL_LIBS})
catena_quick_build(catena_host HOT
  backends/cpu.cpp backends/cpu_layers.cpp backends/difference.cpp formats/elements.cpp formats/pictures.cpp
  formats/samples.cpp formats/tensor.cpp graph/folding.cpp network/feed.cpp)

add_executable(catena
  cli/checking.cpp
  cli/inspect_command.cpp
  cli/kernel_commands.cpp
  cli/machines_command.cpp
  cli/main.cpp
  cli/run_command.cpp
  cli/sweep_command.cpp
  cli/why_command.cpp)
target_link_libraries(catena PRIVATE catena::host)
target_compile_definitions(catena PRIVATE CATENA_VERSION="${PROJECT_VERSION}")
catena_quick_build(catena)

foreach(folder cc emit graph models network options python report sweep trace)
  add_subdirectory(${folder})
endforeach()
if(CATENA_CUDA)
  add_subdirectory(backends/cudnn)
endif()
