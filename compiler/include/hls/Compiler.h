// What the tools and the Python module use. It avoids MLIR's larger headers,
// which would double their build time.
#pragma once

#include "llvm/Support/LogicalResult.h"

#include <optional>
#include <string>

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace mlir {
class DialectRegistry;
class Operation;
} // namespace mlir

namespace hls {

void registerDialects(mlir::DialectRegistry &registry);
void registerPasses();
void registerTranslation();

llvm::LogicalResult emitCpp(mlir::Operation *module, llvm::raw_ostream &out);

/// Runs a textual pass pipeline over `source` and returns HLS C++, or nothing
/// with the reason in `errors`.
std::optional<std::string> compile(const std::string &source,
                                   const std::string &pipeline,
                                   std::string &errors);

} // namespace hls
