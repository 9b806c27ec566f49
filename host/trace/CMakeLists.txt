target_sources(catena_host PRIVATE
  cause_tree.cpp
  dataflow.cpp
  journal.cpp
  provenance.cpp
  recorder.cpp
  recording.cpp
  timeline_trace.cpp
  waveform.cpp
  why.cpp
  window.cpp)
