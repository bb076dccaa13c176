// Gives each innermost loop the initiation interval that it can sustain.

#include "hls/Dialect.h"
#include "hls/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace {

constexpr int64_t portsPerBank = 2;
constexpr int64_t floatAdderLatency = 4;

int64_t banksOf(Value array) {
  int64_t banks = 1;
  for (Operation *user : array.getUsers())
    if (auto partition = dyn_cast<hls::PartitionOp>(user))
      banks *= partition.getFactor();
  return banks;
}

/// The cycles that the busiest array needs to serve one iteration.
int64_t portBound(ArrayRef<hls::Access> accesses) {
  llvm::MapVector<Value, int64_t> demand;
  for (const hls::Access &access : accesses)
    ++demand[access.array];
  int64_t bound = 1;
  for (auto [array, count] : demand) {
    int64_t ports = portsPerBank * banksOf(array);
    bound = std::max(bound, (count + ports - 1) / ports);
  }
  return bound;
}

/// The cycles before a float accumulator, in a register or in one array
/// element, is ready for the next iteration.
int64_t recurrenceBound(affine::AffineForOp loop,
                        ArrayRef<hls::Access> accesses) {
  if (llvm::any_of(loop.getResultTypes(), llvm::IsaPred<FloatType>))
    return floatAdderLatency;
  for (const hls::Access &store : accesses) {
    Type element = cast<MemRefType>(store.array.getType()).getElementType();
    if (!store.writes || !isa<FloatType>(element) ||
        llvm::is_contained(store.operands, loop.getInductionVar()))
      continue;
    for (const hls::Access &load : accesses)
      if (!load.writes && load.array == store.array && load.map == store.map &&
          load.operands == store.operands)
        return floatAdderLatency;
  }
  return 1;
}

struct PipelineLoops : PassWrapper<PipelineLoops, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PipelineLoops)

  PipelineLoops() = default;
  PipelineLoops(const PipelineLoops &other) : PassWrapper(other) {}

  StringRef getArgument() const final { return "hls-pipeline-loops"; }
  StringRef getDescription() const final { return "Pipeline innermost loops"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<hls::HlsDialect>();
  }

  void runOnOperation() final {
    getOperation().walk([&](affine::AffineForOp loop) {
      if (!hls::isInnermost(loop) || !loop.getOps<hls::PipelineOp>().empty())
        return;
      SmallVector<hls::Access> accesses = hls::accessesIn(loop);
      int64_t ii = std::max({targetIi.getValue(), portBound(accesses),
                             recurrenceBound(loop, accesses)});
      if (targetIi.hasValue() && ii > targetIi)
        mlir::emitWarning(loop.getLoc())
            << "cannot reach II=" << targetIi.getValue() << ", using " << ii;
      OpBuilder::atBlockBegin(loop.getBody())
          .create<hls::PipelineOp>(loop.getLoc(), ii);
    });
  }

  Option<int64_t> targetIi{*this, "target-ii",
                           llvm::cl::desc("Initiation interval to aim for"),
                           llvm::cl::init(1)};
};

} // namespace

std::unique_ptr<Pass> hls::createPipelineLoopsPass() {
  return std::make_unique<PipelineLoops>();
}
