cmake_minimum_required(VERSION 3.20)
project(hls LANGUAGES C CXX)

option(HLS_PYTHON "Build the Python module when pybind11 is found" OFF)
option(HLS_STATIC_MLIR "Link MLIR's static libraries in place of libMLIR.so" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  # GCC fuses multiply-adds from -O2; -g1 is enough to put a line to a stack frame.
  add_compile_options(-O2 -g1)
endif()
add_compile_options(-Wall -Werror)

find_package(MLIR REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
include_directories(include)

set(LLVM_TARGET_DEFINITIONS include/hls/HlsOps.td)
mlir_tablegen(HlsDialect.h.inc -gen-dialect-decls)
mlir_tablegen(HlsDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(HlsOps.h.inc -gen-op-decls)
mlir_tablegen(HlsOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(HlsIncGen)

add_library(HlsCompiler STATIC
  lib/Dialect.cpp
  lib/EmitCpp.cpp
  lib/Faults.cpp
  lib/PartitionArrays.cpp
  lib/PipelineLoops.cpp
  lib/Registration.cpp
  lib/Search.cpp
  lib/UnrollLoops.cpp)
add_dependencies(HlsCompiler HlsIncGen)
if(HLS_STATIC_MLIR)
  get_property(dialects GLOBAL PROPERTY MLIR_DIALECT_LIBS)
  target_link_libraries(HlsCompiler PUBLIC ${dialects} MLIROptLib MLIRTranslateLib LLVM)
else()
  target_link_libraries(HlsCompiler PUBLIC MLIR LLVM)
endif()
# Parsing MLIR's headers is most of the build, so do it once.
set_target_properties(HlsCompiler PROPERTIES UNITY_BUILD ON)

foreach(tool hls-opt hls-translate)
  add_executable(${tool} tools/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE HlsCompiler)
endforeach()

if(HLS_PYTHON)
  # Headers only: the target's interpreter cannot run in a cross build.
  set(PYBIND11_NOPYTHON ON)
  find_package(Python3 COMPONENTS Development)
  find_package(pybind11 CONFIG)
  if(Python3_FOUND AND pybind11_FOUND)
    set(HLS_HAS_PYTHON_MODULE ON)
    add_library(HlsPython MODULE python/Module.cpp)
    target_link_libraries(HlsPython PRIVATE HlsCompiler pybind11::headers Python3::Module)
    set_target_properties(HlsPython PROPERTIES
      OUTPUT_NAME hls
      PREFIX ""
      CXX_VISIBILITY_PRESET hidden
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)
  endif()
endif()

configure_file(test/lit.site.cfg.py.in test/lit.site.cfg.py @ONLY)
add_custom_target(check-hls
  COMMAND python3 ${LLVM_EXTERNAL_LIT} --succinct --verbose ${PROJECT_BINARY_DIR}/test
  DEPENDS hls-opt hls-translate
  USES_TERMINAL)
