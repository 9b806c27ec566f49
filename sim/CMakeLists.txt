find_package(tomlplusplus REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET GLOBAL systemc)

catena_layer(sim
  checks/hazard.cpp
  checks/range_checks.cpp
  checks/second_opinion.cpp
  checks/unsaved_results.cpp
  device/array.cpp
  device/chip_run.cpp
  device/device.cpp
  engine/accesses.cpp
  engine/chain_finder.cpp
  engine/chain_runner.cpp
  engine/lane_graph.cpp
  engine/merge_walk.cpp
  engine/simd.cpp
  engine/step_engine.cpp
  engine/strip_plan.cpp
  engine/strip_stores.cpp
  engine/totals.cpp
  engine/vector_engine.cpp
  isa/datapath.cpp
  isa/stochastic.cpp
  machine/keys.cpp
  machine/machine_file.cpp
  memory/array_memory.cpp
  memory/driver.cpp
  memory/host_memory.cpp
  memory/local_memory.cpp
  program/areas.cpp
  program/builder.cpp
  program/launch.cpp
  program/listing.cpp
  program/placer.cpp
  program/router.cpp
  program/verifier.cpp
  timing/costs.cpp
  timing/modules.cpp
  timing/platform.cpp
  timing/sc_main.cpp
  timing/timeline.cpp
  trace/events.cpp
  trace/printable.cpp
  trace/rehearsal.cpp
  trace/stage_trace.cpp)
catena_embed(catena_sim presets.inc
  machine/presets/imax2.toml
  machine/presets/imax2-vu440.toml
  machine/presets/imax3.toml
  machine/presets/imax-28nm.toml)

target_link_libraries(catena_sim
  PUBLIC fmt::fmt PkgConfig::Highway
  PRIVATE tomlplusplus::tomlplusplus PkgConfig::SystemC Threads::Threads)
target_link_options(catena_sim INTERFACE LINKER:--undefined=sc_main)
# The machine rounds a product before it adds.
target_compile_options(catena_sim PUBLIC -ffp-contract=off)
target_compile_definitions(catena_sim PRIVATE ${CATENA_SYSTEMC_STANDARD})
# Highway includes these once for each instruction set.
set_source_files_properties(engine/simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
