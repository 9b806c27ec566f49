find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_support OBJECT
  support/main.cpp
  support/reference.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC catena::host GTest::gmock rapidcheck)
# The tests' own code is quick to run and slow to optimise.
target_compile_options(test_support PUBLIC -O1)

# catena_test(NAME sources...) is one program of GoogleTest cases.
function(catena_test name)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE test_support)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

catena_test(kernels
  kernels/classic_test.cpp)
