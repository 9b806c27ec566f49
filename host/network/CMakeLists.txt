find_package(TBB REQUIRED)

target_sources(catena_host PRIVATE
  batch.cpp
  feed.cpp
  network.cpp
  network_report.cpp
  placement.cpp
  results.cpp
  scoring.cpp)
target_link_libraries(catena_host PRIVATE TBB::tbb)
