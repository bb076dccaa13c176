// The `hls` Python module.

#include "hls/Compiler.h"

#include <pybind11/pybind11.h>

namespace py = pybind11;

static std::string compileOrRaise(const std::string &source,
                                  const std::string &pipeline) {
  std::string errors;
  if (std::optional<std::string> cpp = hls::compile(source, pipeline, errors))
    return *cpp;
  throw py::value_error(errors);
}

PYBIND11_MODULE(hls, module) {
  hls::registerPasses();
  module.def("compile", compileOrRaise, py::arg("source"),
             py::arg("pipeline") = "hls-optimize",
             "Runs a pass pipeline over MLIR text and returns HLS C++.");
}
