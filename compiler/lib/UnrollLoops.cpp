// Unrolls innermost loops by two, except those that upstream's pass would
// break.

#include "hls/Passes.h"

#include "mlir/Dialect/Affine/LoopUtils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace {

/// MLIR 19 miscompiles the unrolling of a loop that yields a carried value
/// unchanged, as a delay line does.
bool isSafeToUnroll(affine::AffineForOp loop) {
  ValueRange yielded = loop.getBody()->getTerminator()->getOperands();
  return llvm::none_of(yielded, llvm::IsaPred<BlockArgument>);
}

struct UnrollLoops : PassWrapper<UnrollLoops, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(UnrollLoops)

  StringRef getArgument() const final { return "hls-unroll-loops"; }
  StringRef getDescription() const final { return "Unroll innermost loops"; }

  void runOnOperation() final {
    SmallVector<affine::AffineForOp> loops;
    getOperation().walk([&](affine::AffineForOp loop) {
      if (hls::isInnermost(loop) && isSafeToUnroll(loop))
        loops.push_back(loop);
    });
    // A loop that cannot be unrolled is left as it is.
    for (affine::AffineForOp loop : loops)
      (void)affine::loopUnrollByFactor(loop, 2);
  }
};

} // namespace

std::unique_ptr<Pass> hls::createUnrollLoopsPass() {
  return std::make_unique<UnrollLoops>();
}
