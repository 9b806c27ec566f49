# catena_layer(NAME sources...) makes the library catena::NAME from the current directory.
#
# Its include path holds only a link to that directory. So "kernels/plan.hpp" is found only by targets that link
# catena::kernels, and an include against the order of the layers does not build.
function(catena_layer name)
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  add_library(catena_${name} STATIC ${ARGN})
  add_library(catena::${name} ALIAS catena_${name})
  target_include_directories(catena_${name} PUBLIC $<BUILD_INTERFACE:${root}> $<INSTALL_INTERFACE:include/catena>)
  set_target_properties(catena_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(catena_${name} PUBLIC cxx_std_23)
endfunction()
