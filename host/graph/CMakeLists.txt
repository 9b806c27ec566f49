target_sources(catena_host PRIVATE
  graph.cpp
  operations.cpp
  shapes.cpp)
