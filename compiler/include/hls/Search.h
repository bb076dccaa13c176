// Helpers of the planted faults, whose mistakes show only in their callers.
#pragma once

#include "mlir/IR/Value.h"

namespace hls {

/// Called once, when the compiler starts.
void seedSearch();
int32_t nextGuess();

llvm::SmallVector<mlir::Value>
withoutRepeats(llvm::ArrayRef<mlir::Value> values);

} // namespace hls
