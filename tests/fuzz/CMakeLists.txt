# Every build compiles the target, so that it stays true. Only the preset `fuzz` links it.
add_library(fuzzed_parsers OBJECT parsers.cpp)
target_link_libraries(fuzzed_parsers PUBLIC catena::models catena_cc)
catena_quick_build(fuzzed_parsers)
if(CATENA_FUZZ)
  add_executable(fuzz $<TARGET_OBJECTS:fuzzed_parsers>)
  target_link_libraries(fuzz PRIVATE catena::models catena_cc -fsanitize=fuzzer)
endif()
