# Makes LLVM's build-time programs the host's, without an edit to the project.
#
# MLIRConfig.cmake overwrites MLIR_TABLEGEN_EXE with the name of an imported target, and
# CMAKE_CROSSCOMPILING_EMULATOR does not apply to imported targets. So the targets themselves are
# pointed at the host's programs, at the end of whichever directory imported them.

function(samebits_retarget_tools)
  file(GLOB tools RELATIVE "${SAMEBITS_HOST_LLVM}" "${SAMEBITS_HOST_LLVM}/*")
  foreach(tool IN LISTS tools)
    if(NOT TARGET ${tool})
      continue()
    endif()
    get_target_property(configurations ${tool} IMPORTED_CONFIGURATIONS)
    if(NOT configurations)
      continue()
    endif()
    foreach(configuration IN LISTS configurations)
      set_property(TARGET ${tool} PROPERTY IMPORTED_LOCATION_${configuration} "${SAMEBITS_HOST_LLVM}/${tool}")
    endforeach()
  endforeach()
endfunction()

# An LLVM that samebits built has installed no programs, so its package does not import those that are there.
# This runs last, as a project may define a target of the same name.
function(samebits_import_tools)
  foreach(folder "${SAMEBITS_HOST_LLVM}" "${SAMEBITS_OWN_LLVM}/bin")
    file(GLOB tools RELATIVE "${folder}" "${folder}/*")
    foreach(tool IN LISTS tools)
      if(NOT TARGET ${tool})
        add_executable(${tool} IMPORTED GLOBAL)
        set_property(TARGET ${tool} PROPERTY IMPORTED_LOCATION "${folder}/${tool}")
      endif()
    endforeach()
  endforeach()
endfunction()

# Projects also build paths from this variable, and their lit configurations look for FileCheck there.
function(samebits_llvm_found variable access)
  if(access STREQUAL "MODIFIED_ACCESS")
    set(LLVM_TOOLS_BINARY_DIR "${SAMEBITS_HOST_LLVM}" PARENT_SCOPE)
    cmake_language(DEFER CALL samebits_retarget_tools)
    if(SAMEBITS_LLVM_HAS_NO_PROGRAMS)
      cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL samebits_import_tools)
    endif()
  endif()
endfunction()

get_property(samebits_watching GLOBAL PROPERTY SAMEBITS_WATCHING)
if(NOT samebits_watching)
  set_property(GLOBAL PROPERTY SAMEBITS_WATCHING ON)
  variable_watch(LLVM_TOOLS_BINARY_DIR samebits_llvm_found)
endif()
