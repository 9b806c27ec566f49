# Regions are translated by the compiler and again by the programs that it builds.
add_library(catena_cc STATIC
  driver/compiler.cpp
  driver/convert.cpp
  driver/headers.cpp
  driver/make.cpp
  driver/sources.cpp
  driver/system.cpp
  region/names.cpp
  region/operands.cpp
  region/outline.cpp
  region/region.cpp
  region/tokens.cpp)
catena_embed(catena_cc headers.inc
  include/catena_library.h
  include/catena_machine.h)
target_link_libraries(catena_cc PUBLIC catena::host PRIVATE taocpp::pegtl)
catena_quick_build(catena_cc)
target_link_libraries(catena PRIVATE catena_cc)

add_library(catena_runtime SHARED
  runtime/entry.cpp
  runtime/lifetime.cpp
  runtime/plain_calls.cpp
  runtime/process_memory.cpp
  runtime/session.cpp
  runtime/summary.cpp)
target_link_libraries(catena_runtime PRIVATE catena_cc Threads::Threads)
target_link_options(catena_runtime PRIVATE LINKER:--as-needed LINKER:--exclude-libs,libcatena_host.a:libcatena_cc.a)
set_target_properties(catena_runtime PROPERTIES OUTPUT_NAME catena-runtime)
catena_quick_build(catena_runtime HOT runtime/plain_calls.cpp)
add_dependencies(catena catena_runtime)
