target_sources(catena_host PRIVATE
  folding.cpp
  fuse.cpp
  graph.cpp
  operations.cpp
  shapes.cpp
  simplify.cpp
  transposes.cpp)
