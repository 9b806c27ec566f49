# libFuzzer targets for the parsers, under the address and undefined-behaviour sanitizers. See README.md.
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)

# The parsers are compiled again here, so that the simulator need not be built.
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/host/formats/*.cpp
  ${PROJECT_SOURCE_DIR}/host/graph/*.cpp
  ${PROJECT_SOURCE_DIR}/host/models/*.cpp)
list(FILTER parsers EXCLUDE REGEX model_options)
add_library(fuzzed_parsers STATIC ${parsers} ${PROJECT_SOURCE_DIR}/kernels/shapes.cpp)
target_include_directories(fuzzed_parsers PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(fuzzed_parsers PUBLIC
  -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzzed_parsers PUBLIC -fsanitize=fuzzer,address,undefined)

foreach(name array keras model pickle toml)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_parsers)
  list(APPEND fuzzers fuzz_${name})
endforeach()
add_custom_target(fuzzers DEPENDS ${fuzzers})
