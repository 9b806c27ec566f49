target_sources(catena_host PRIVATE
  comparison_report.cpp
  counters_report.cpp
  table.cpp)
