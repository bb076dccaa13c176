// Registers and verifies the hls ops.

#include "hls/Dialect.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

#include "HlsDialect.cpp.inc"
#define GET_OP_CLASSES
#include "HlsOps.cpp.inc"

void hls::HlsDialect::initialize() {
  addOperations<PipelineOp, PartitionOp, LanesOp, ProbeOp>();
}

LogicalResult hls::PipelineOp::verify() {
  if (!isa_and_present<affine::AffineForOp>((*this)->getParentOp()))
    return emitOpError("must be directly inside an 'affine.for'");
  if (getIiAttr().getInt() < 1)
    return emitOpError("needs an initiation interval of at least 1");
  return success();
}

LogicalResult hls::PartitionOp::verify() {
  auto type = cast<MemRefType>(getArray().getType());
  if (getDim() >= static_cast<uint64_t>(type.getRank()))
    return emitOpError("names a dimension that the array does not have");
  int64_t size = type.getDimSize(getDim());
  int64_t factor = getFactorAttr().getInt();
  if (factor < 2 || factor > size)
    return emitOpError("needs a factor between 2 and ") << size;
  return success();
}
