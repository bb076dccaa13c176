# Takes the programs that LLVM and MLIR build and never install out of `all`: fuzzers, and generators that the host has.
# Each program that they do install has a target install-NAME.

function(samebits_leave_out folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE" AND NOT TARGET install-${target})
      set_property(TARGET ${target} PROPERTY EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    # Other projects may install their programs in other ways.
    file(RELATIVE_PATH place "${CMAKE_SOURCE_DIR}/.." "${child}")
    if(place MATCHES "^(llvm|mlir)(/|$)")
      samebits_leave_out("${child}")
    endif()
  endforeach()
endfunction()

function(samebits_leave_out_programs)
  if(TARGET install-llvm-headers)
    samebits_leave_out("${CMAKE_SOURCE_DIR}")
  endif()
endfunction()

cmake_language(DEFER CALL samebits_leave_out_programs)
