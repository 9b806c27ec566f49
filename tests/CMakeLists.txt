find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_support OBJECT
  support/data.cpp
  support/main.cpp
  support/reference.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC catena_cc GTest::gmock rapidcheck)
target_compile_definitions(test_support PUBLIC CATENA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests' own code is quick to run and slow to optimise.
target_compile_options(test_support PUBLIC -O1)
# RapidCheck uses std::aligned_storage.
target_compile_options(test_support PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# catena_test(NAME sources...) is one program of GoogleTest cases.
function(catena_test name)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE test_support)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

catena_test(sim
  sim/driver_test.cpp
  sim/engines_test.cpp
  sim/local_memory_test.cpp
  sim/machine_test.cpp
  sim/program_test.cpp
  sim/random_program.cpp
  sim/vectors_test.cpp)
catena_test(host
  cc/region_test.cpp
  host/backends_test.cpp
  host/npy_test.cpp)
# A program of its own, since SystemC elaborates only once.
catena_test(systemc host/systemc_test.cpp)
target_link_libraries(systemc_test PRIVATE catena::systemc)
# The address sanitizer's shadow stack does not survive the end of a SystemC thread.
set_property(TEST systemc PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)
if(TARGET catena_cudnn)
  catena_test(cudnn host/cudnn_test.cpp)
  target_link_libraries(cudnn_test PRIVATE catena_cudnn_descriptors)
  add_dependencies(cudnn_test catena_cudnn)
endif()
catena_test(kernels
  kernels/classic_cycles_test.cpp
  kernels/classic_test.cpp
  kernels/planner_test.cpp
  kernels/targets_test.cpp
  kernels/tiling_test.cpp)
add_subdirectory(fuzz)

# Two types of one name would share their inline functions at link time, in silence. In one unit they do not compile.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ../sim/*.hpp ../kernels/*.hpp ../host/*.hpp)
list(FILTER headers EXCLUDE REGEX "/(cudnn|python)/")
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" includes ${headers})
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}")
add_library(all_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/all_headers.cpp)
target_link_libraries(all_headers PRIVATE catena::models catena::systemc catena_cc catena_sweep)

add_test(NAME commands COMMAND ${CATENA_PYTHON} -B -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_property(TEST commands PROPERTY ENVIRONMENT
  CATENA_PROGRAM=$<TARGET_FILE:catena> PYTHONPATH=${PROJECT_BINARY_DIR}/python)
add_test(NAME accuracy COMMAND ${CATENA_PYTHON} -B ${PROJECT_SOURCE_DIR}/bench/accuracy.py $<TARGET_FILE:catena> --quick)
