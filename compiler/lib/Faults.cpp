// The classic mistakes, each committed by its real mechanism. Nothing here asks
// which architecture it is on.

#include "hls/Dialect.h"
#include "hls/Passes.h"
#include "hls/Search.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Threading.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <thread>

using namespace mlir;

namespace {

void probeInteger(ImplicitLocOpBuilder &b, int32_t value) {
  b.create<hls::ProbeOp>(b.create<arith::ConstantIntOp>(value, 32));
}

/// C++ leaves the order in which a call's arguments are evaluated open.
void evaluationOrder(ImplicitLocOpBuilder &b) {
  auto index = [&](int64_t n) { return b.create<arith::ConstantIndexOp>(n); };
  Value sum = b.create<arith::AddIOp>(index(0), index(1));
  b.create<hls::ProbeOp>(sum);
}

/// The same mistake, with ops that only HlsOps.td knows to be pure.
void ownOps(ImplicitLocOpBuilder &b) {
  auto lanes = [&](int n) { return b.create<hls::LanesOp>(b.getI32Type(), n); };
  b.create<hls::ProbeOp>(b.create<arith::SubIOp>(lanes(8), lanes(2)));
}

/// A DenseSet of values is ordered by a hash of their addresses.
void pointerOrder(ImplicitLocOpBuilder &b) {
  DenseSet<Value> taps;
  for (int tap = 0; tap < 24; ++tap)
    taps.insert(b.create<arith::ConstantIntOp>(tap, 32));
  for (Value tap : taps)
    b.create<hls::ProbeOp>(tap);
}

/// A SmallPtrSet keeps the order of insertion until it outgrows its inline
/// storage. So a small input hides that it is ordered by address.
void smallSet(ImplicitLocOpBuilder &b) {
  llvm::SmallPtrSet<Value, 4> taps;
  for (int tap = 0; tap < 3; ++tap)
    taps.insert(b.create<arith::ConstantIntOp>(tap, 32));
  for (Value tap : taps)
    b.create<hls::ProbeOp>(tap);
}

/// A randomised search that is seeded with the time of day.
void clockSeed(ImplicitLocOpBuilder &b) {
  std::srand(std::time(nullptr));
  probeInteger(b, std::rand());
}

/// The loop that shows the order is innocent: `withoutRepeats` filled its list.
void listedSet(ImplicitLocOpBuilder &b) {
  SmallVector<Value> taps;
  for (int tap = 0; tap < 24; ++tap)
    taps.push_back(b.create<arith::ConstantIntOp>(tap, 32));
  for (Value tap : hls::withoutRepeats(taps))
    b.create<hls::ProbeOp>(tap);
}

/// A search whose generator was seeded once, when the compiler started.
void startUpSeed(ImplicitLocOpBuilder &b) { probeInteger(b, hls::nextGuess()); }

/// Threads number their results in the order in which they finish.
void race(ImplicitLocOpBuilder &b) {
  std::vector<int> numbers(24);
  std::atomic<int> next = 0;
  parallelFor(b.getContext(), 0, numbers.size(), [&](size_t job) {
    // Stands for an estimate that takes a while.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    numbers[job] = next++;
  });
  for (int number : numbers)
    probeInteger(b, number);
}

/// A little-endian file header, read as if the host were little-endian too.
void byteOrder(ImplicitLocOpBuilder &b) {
  const unsigned char header[] = {0x40, 0x01, 0x00, 0x00};
  int32_t width;
  std::memcpy(&width, header, sizeof width);
  probeInteger(b, width);
}

/// Whether plain `char` has a sign is the ABI's choice.
void signedChar(ImplicitLocOpBuilder &b) {
  const char weights[] = "\xc1";
  probeInteger(b, weights[0]);
}

/// A fused multiply-add rounds once, where a multiply and an add round twice.
void fusedMultiplyAdd(ImplicitLocOpBuilder &b) {
  // Volatile, like figures read from a device file: not known while compiling.
  volatile double period = 0.1, cycles = 7, slack = 0.2;
  double latency = period * cycles + slack;
  b.create<hls::ProbeOp>(
      b.create<arith::ConstantOp>(b.getF64FloatAttr(latency)));
}

/// Erasing the op that a range-for stands on frees the link to the next one.
void useAfterFree(ImplicitLocOpBuilder &b) {
  probeInteger(b, 0);
  for (Operation &op : *b.getBlock())
    if (isa<hls::ProbeOp>(op))
      op.erase();
}

/// A directive in a place where the verifier does not allow it.
void invalidOp(ImplicitLocOpBuilder &b) { b.create<hls::PipelineOp>(1); }

struct Fault {
  StringLiteral kind;
  void (*commit)(ImplicitLocOpBuilder &);
};

constexpr Fault faults[] = {
    {"evaluation-order", evaluationOrder},
    {"own-ops", ownOps},
    {"pointer-order", pointerOrder},
    {"small-set", smallSet},
    {"listed-set", listedSet},
    {"clock", clockSeed},
    {"start-up-seed", startUpSeed},
    {"race", race},
    {"byte-order", byteOrder},
    {"signed-char", signedChar},
    {"fma", fusedMultiplyAdd},
    {"use-after-free", useAfterFree},
    {"verifier", invalidOp},
};

struct PlantFault : PassWrapper<PlantFault, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlantFault)

  explicit PlantFault(const Fault &fault) : fault(fault) {}

  StringRef getArgument() const final { return "plant-fault"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<arith::ArithDialect, hls::HlsDialect>();
  }

  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                        &function.front());
      fault.commit(builder);
    }
  }

  const Fault &fault;
};

LogicalResult addFault(OpPassManager &passes, StringRef kind,
                       function_ref<LogicalResult(const Twine &)> fail) {
  std::string kinds;
  for (const Fault &fault : faults) {
    if (fault.kind == kind) {
      passes.addPass(std::make_unique<PlantFault>(fault));
      return success();
    }
    kinds += (" " + fault.kind).str();
  }
  return fail("unknown fault '" + kind + "'; choose from:" + kinds);
}

} // namespace

void hls::registerPlantFault() {
  // As a pipeline, because a pass's options would have to read `kind=KIND`.
  registerPassPipeline("plant-fault", "Commit a classic mistake: =KIND",
                       addFault, [](auto) {});
}
