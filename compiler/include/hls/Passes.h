// The compiler's own passes, and the loop queries that they share.
#pragma once

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Pass/Pass.h"

namespace hls {

std::unique_ptr<mlir::Pass> createUnrollLoopsPass();
std::unique_ptr<mlir::Pass> createPipelineLoopsPass();
std::unique_ptr<mlir::Pass> createPartitionArraysPass();

/// Registers `--plant-fault=KIND`, which takes its place among the other
/// passes.
void registerPlantFault();

inline bool isInnermost(mlir::affine::AffineForOp loop) {
  auto found = [](mlir::affine::AffineForOp) {
    return mlir::WalkResult::interrupt();
  };
  return !loop.getBody()->walk(found).wasInterrupted();
}

/// An affine load or store, with the `affine.apply`s that feed it folded in.
struct Access {
  mlir::Value array;
  mlir::AffineMap map;
  llvm::SmallVector<mlir::Value> operands;
  bool writes;
};

inline llvm::SmallVector<Access> accessesIn(mlir::affine::AffineForOp loop) {
  using namespace mlir::affine;
  llvm::SmallVector<Access> accesses;
  auto add = [&](auto op, bool writes) {
    Access access{op.getMemRef(), op.getAffineMap(), op.getMapOperands(),
                  writes};
    fullyComposeAffineMapAndOperands(&access.map, &access.operands);
    canonicalizeMapAndOperands(&access.map, &access.operands);
    accesses.push_back(access);
  };
  loop.walk([&](mlir::Operation *op) {
    if (auto load = llvm::dyn_cast<AffineLoadOp>(op))
      add(load, false);
    else if (auto store = llvm::dyn_cast<AffineStoreOp>(op))
      add(store, true);
  });
  return accesses;
}

} // namespace hls
