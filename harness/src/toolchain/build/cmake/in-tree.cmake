# Keeps a project inside LLVM's tree on the host's generators.
#
# Such projects often set MLIR_TABLEGEN_EXE to $<TARGET_FILE:mlir-tblgen>. That is the target's program, and CMake
# applies no emulator to it.

function(samebits_use_host_generator variable access value)
  if(access STREQUAL "MODIFIED_ACCESS" AND value MATCHES "^[$]<TARGET_FILE:(.+)>$")
    if(EXISTS "${SAMEBITS_HOST_LLVM}/${CMAKE_MATCH_1}")
      set(${variable} "${SAMEBITS_HOST_LLVM}/${CMAKE_MATCH_1}" PARENT_SCOPE)
    endif()
  endif()
endfunction()

get_property(samebits_watching GLOBAL PROPERTY SAMEBITS_WATCHING)
if(NOT samebits_watching)
  set_property(GLOBAL PROPERTY SAMEBITS_WATCHING ON)
  foreach(samebits_project LLVM MLIR MLIR_PDLL CLANG)
    variable_watch(${samebits_project}_TABLEGEN_EXE samebits_use_host_generator)
  endforeach()
endif()
