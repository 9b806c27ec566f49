# What keeps a build from nothing short. Most of a file's time goes to library headers, so the files of a folder are
# compiled, and linted, as one unit: names that are local to a file must differ within its folder.

# catena_quick_build(TARGET [HOT sources...]) optimises lightly, but for the sources whose loops touch every element.
function(catena_quick_build target)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" HOT)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  # A source with options of its own also stays a unit of its own.
  set_source_files_properties(${_HOT} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endfunction()

# Groups the sources of every target in and below a directory by their folders.
function(catena_unite_folders directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  list(FILTER targets EXCLUDE REGEX nanobind)
  foreach(target ${targets})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    get_target_property(sources ${target} SOURCES)
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(below DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${below})
    catena_unite_folders(${child})
  endforeach()
endfunction()
