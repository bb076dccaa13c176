// Splits arrays into banks, so that the elements that one iteration of an
// innermost loop touches can be reached in the same cycle.

#include "hls/Dialect.h"
#include "hls/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

#include <set>

using namespace mlir;

namespace {

/// Cyclic banks needed along `dim` for subscripts that differ by constants.
int64_t spanAlong(const hls::Access &base, ArrayRef<hls::Access> accesses,
                  unsigned dim) {
  std::set<int64_t> offsets;
  for (const hls::Access &other : accesses) {
    if (other.array != base.array || other.operands != base.operands ||
        other.map.getNumDims() != base.map.getNumDims())
      continue;
    AffineExpr distance =
        simplifyAffineExpr(other.map.getResult(dim) - base.map.getResult(dim),
                           base.map.getNumDims(), base.map.getNumSymbols());
    if (auto constant = dyn_cast<AffineConstantExpr>(distance))
      offsets.insert(constant.getValue());
  }
  return offsets.empty() ? 1 : *offsets.rbegin() - *offsets.begin() + 1;
}

struct PartitionArrays
    : PassWrapper<PartitionArrays, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PartitionArrays)

  PartitionArrays() = default;
  PartitionArrays(const PartitionArrays &other) : PassWrapper(other) {}

  StringRef getArgument() const final { return "hls-partition-arrays"; }
  StringRef getDescription() const final { return "Split arrays into banks"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<hls::HlsDialect>();
  }

  void runOnOperation() final {
    // A MapVector iterates in insertion order; a DenseMap's would follow
    // addresses into the output.
    llvm::MapVector<Value, SmallVector<int64_t>> spans;
    getOperation().walk([&](affine::AffineForOp loop) {
      if (!hls::isInnermost(loop))
        return;
      SmallVector<hls::Access> accesses = hls::accessesIn(loop);
      for (const hls::Access &access : accesses) {
        SmallVector<int64_t> &span = spans[access.array];
        span.resize(access.map.getNumResults(), 1);
        for (unsigned dim = 0; dim < span.size(); ++dim)
          span[dim] = std::max(span[dim], spanAlong(access, accesses, dim));
      }
    });
    for (auto &[array, span] : llvm::reverse(spans))
      partition(array, span);
  }

  void partition(Value array, ArrayRef<int64_t> span) {
    auto type = cast<MemRefType>(array.getType());
    if (!type.hasStaticShape() ||
        llvm::any_of(array.getUsers(), llvm::IsaPred<hls::PartitionOp>))
      return;
    OpBuilder builder(&getContext());
    builder.setInsertionPointAfterValue(array);
    for (auto [dim, wanted] : llvm::enumerate(span)) {
      int64_t factor =
          std::min({wanted, maxFactor.getValue(), type.getDimSize(dim)});
      if (factor > 1)
        builder.create<hls::PartitionOp>(array.getLoc(), array, dim, factor);
    }
  }

  Option<int64_t> maxFactor{*this, "max-factor",
                            llvm::cl::desc("Most banks along one dimension"),
                            llvm::cl::init(16)};
};

} // namespace

std::unique_ptr<Pass> hls::createPartitionArraysPass() {
  return std::make_unique<PartitionArrays>();
}
