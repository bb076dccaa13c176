# A project that only looks for the package SOUGHT. The version is checked by samebits, because
# LLVM's files accept no range.
cmake_minimum_required(VERSION 3.19)
project(probe C CXX)

if(SOUGHT_COMPONENTS)
  find_package(${SOUGHT} COMPONENTS ${SOUGHT_COMPONENTS})
else()
  find_package(${SOUGHT})
endif()

string(TOUPPER "${SOUGHT}" upper)
function(report key)
  foreach(variable IN LISTS ARGN)
    if(${variable})
      list(GET ${variable} 0 value)
      message(STATUS "samebits ${key}: ${value}")
      return()
    endif()
  endforeach()
endfunction()

if(${SOUGHT}_FOUND OR ${upper}_FOUND)
  set(module "Find${SOUGHT}.cmake")
  report(path ${SOUGHT}_DIR ${SOUGHT}_LIBRARIES ${upper}_LIBRARIES ${SOUGHT}_INCLUDE_DIRS ${upper}_EXECUTABLE module)
  report(version ${SOUGHT}_VERSION ${upper}_VERSION ${SOUGHT}_VERSION_STRING ${upper}_VERSION_STRING)
else()
  message(STATUS "samebits refused: ${${SOUGHT}_CONSIDERED_CONFIGS}")
endif()
