target_sources(catena_host PRIVATE
  arguments.cpp
  emit_c.cpp
  region_text.cpp)
