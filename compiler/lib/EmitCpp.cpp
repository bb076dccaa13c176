// Writes affine kernels as C++ with HLS pragmas.

#include "hls/Compiler.h"
#include "hls/Dialect.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/Support/IndentedOstream.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace {

constexpr StringLiteral prologue = R"(#include <algorithm>
#include <cmath>
#include <cstdint>
)";

/// C++ for an op whose result is one expression: {0} is the result's type and
/// {1} onward are the operands. Empty for any other op.
StringRef expressionPattern(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    name = arith::stringifyCmpIPredicate(compare.getPredicate());
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    name = arith::stringifyCmpFPredicate(compare.getPredicate());
  if (isa<arith::CmpFOp>(op) && name.starts_with("u"))
    return "";
  return llvm::StringSwitch<StringRef>(name)
      .Cases("arith.addi", "arith.addf", "{1} + {2}")
      .Cases("arith.subi", "arith.subf", "{1} - {2}")
      .Cases("arith.muli", "arith.mulf", "{1} * {2}")
      .Cases("arith.divsi", "arith.divf", "{1} / {2}")
      .Case("arith.remsi", "{1} % {2}")
      .Case("arith.andi", "{1} & {2}")
      .Case("arith.ori", "{1} | {2}")
      .Case("arith.xori", "{1} ^ {2}")
      .Case("arith.shli", "{1} << {2}")
      .Case("arith.shrsi", "{1} >> {2}")
      .Case("arith.negf", "-{1}")
      .Case("arith.maxsi", "std::max({1}, {2})")
      .Case("arith.minsi", "std::min({1}, {2})")
      .Case("arith.maxnumf", "std::fmax({1}, {2})")
      .Case("arith.minnumf", "std::fmin({1}, {2})")
      .Cases("math.absf", "math.absi", "std::abs({1})")
      .Case("math.sqrt", "std::sqrt({1})")
      .Case("arith.select", "{1} ? {2} : {3}")
      .Cases("arith.extsi", "arith.trunci", "arith.extf", "arith.truncf",
             "arith.sitofp", "arith.fptosi", "arith.index_cast",
             "static_cast<{0}>({1})")
      .Cases("eq", "oeq", "{1} == {2}")
      .Case("ne", "{1} != {2}")
      .Cases("slt", "olt", "{1} < {2}")
      .Cases("sle", "ole", "{1} <= {2}")
      .Cases("sgt", "ogt", "{1} > {2}")
      .Cases("sge", "oge", "{1} >= {2}")
      .Default("");
}

class CppEmitter {
public:
  explicit CppEmitter(raw_ostream &stream) : out(stream) {}

  LogicalResult emitModule(ModuleOp module) {
    out << prologue;
    emitBlock(*module.getBody());
    return failure(failed);
  }

private:
  raw_indented_ostream out;
  DenseMap<Value, std::string> names;
  unsigned nextName = 0;
  Operation *current = nullptr;
  bool failed = false;

  template <typename What>
  std::string unsupported(What what) {
    if (!failed)
      mlir::emitError(current->getLoc()) << "cannot emit " << what << " as C++";
    failed = true;
    return "?";
  }

  std::string typeName(Type type) {
    if (type.isF32())
      return "float";
    if (type.isF64())
      return "double";
    if (type.isIndex())
      return "int";
    if (type.isInteger(1))
      return "bool";
    for (unsigned width : {8, 16, 32, 64})
      if (type.isSignlessInteger(width))
        return formatv("int{0}_t", width);
    return unsupported(type);
  }

  std::string declarator(Type type, StringRef name) {
    auto array = dyn_cast<MemRefType>(type);
    if (!array)
      return typeName(type) + " " + name.str();
    if (!array.hasStaticShape() || !array.getLayout().isIdentity() ||
        array.getRank() == 0)
      return unsupported(type);
    std::string text = declarator(array.getElementType(), name);
    for (int64_t size : array.getShape())
      text += formatv("[{0}]", size);
    return text;
  }

  std::string declare(Value value) {
    std::string name = formatv("v{0}", nextName++);
    names[value] = name;
    return declarator(value.getType(), name);
  }

  std::string nameOf(Value value) { return names.lookup(value); }

  template <typename Range, typename Render>
  std::string joined(Range &&range, StringRef separator, Render render) {
    SmallVector<std::string> parts;
    for (auto element : range)
      parts.push_back(render(element));
    return llvm::join(parts, separator);
  }

  std::string literal(Attribute attribute) {
    if (auto integer = dyn_cast<IntegerAttr>(attribute))
      return integer.getType().isInteger(1)
                 ? (integer.getValue().isZero() ? "false" : "true")
                 : std::to_string(integer.getValue().getSExtValue());
    auto real = dyn_cast<FloatAttr>(attribute);
    if (!real || !real.getValue().isFinite())
      return unsupported(attribute);
    SmallString<32> digits;
    real.getValue().toString(digits, /*FormatPrecision=*/0,
                             /*FormatMaxPadding=*/0);
    return (digits + (real.getType().isF32() ? "f" : "")).str();
  }

  std::string affineText(AffineExpr expr, unsigned dims, ValueRange operands) {
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      return std::to_string(constant.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return nameOf(operands[dim.getPosition()]);
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return nameOf(operands[dims + symbol.getPosition()]);
    auto binary = cast<AffineBinaryOpExpr>(expr);
    std::string left = affineText(binary.getLHS(), dims, operands);
    std::string right = affineText(binary.getRHS(), dims, operands);
    // C++ division rounds toward zero; affine division rounds down or up.
    switch (expr.getKind()) {
    case AffineExprKind::Add:
      return formatv("({0} + {1})", left, right);
    case AffineExprKind::Mul:
      return formatv("({0} * {1})", left, right);
    case AffineExprKind::Mod:
      return formatv("(({0} % {1} + {1}) % {1})", left, right);
    case AffineExprKind::FloorDiv:
      return formatv("({0} / {1} - ({0} % {1} < 0))", left, right);
    default:
      return formatv("({0} / {1} + ({0} % {1} > 0))", left, right);
    }
  }

  std::string mapText(AffineMap map, ValueRange operands, StringRef separator) {
    return joined(map.getResults(), separator, [&](AffineExpr expr) {
      return affineText(expr, map.getNumDims(), operands);
    });
  }

  std::string bound(AffineMap map, ValueRange operands, StringRef tightest) {
    std::string text = mapText(map, operands, ", ");
    return map.getNumResults() == 1 ? text
                                    : tightest.str() + "({" + text + "})";
  }

  template <typename AccessOp>
  std::string element(AccessOp op) {
    return nameOf(op.getMemRef()) + "[" +
           mapText(op.getAffineMap(), op.getMapOperands(), "][") + "]";
  }

  template <typename AccessOp>
  std::string indexedElement(AccessOp op) {
    auto name = [&](Value index) { return nameOf(index); };
    return nameOf(op.getMemRef()) + "[" + joined(op.getIndices(), "][", name) +
           "]";
  }

  void define(Value value, const std::string &expression) {
    out << declare(value) << " = " << expression << ";\n";
  }

  void emitBlock(Block &block) {
    for (Operation &op : block) {
      current = &op;
      llvm::TypeSwitch<Operation *>(&op)
          .Case<func::FuncOp, func::ReturnOp, func::CallOp, affine::AffineForOp,
                affine::AffineIfOp, affine::AffineYieldOp,
                affine::AffineApplyOp, affine::AffineLoadOp,
                affine::AffineStoreOp, memref::LoadOp, memref::StoreOp,
                memref::GlobalOp, memref::GetGlobalOp, arith::ConstantOp,
                hls::PipelineOp, hls::PartitionOp, hls::LanesOp, hls::ProbeOp>(
              [&](auto known) { emit(known); })
          .Case<memref::AllocOp, memref::AllocaOp>(
              [&](auto alloc) { out << declare(alloc) << ";\n"; })
          .Case([](memref::DeallocOp) {})
          .Default([&](Operation *other) { emitExpression(other); });
    }
  }

  void emitBraced(Region &region) {
    out << " {\n";
    out.indent();
    emitBlock(region.front());
    out.unindent() << "}";
  }

  void emitExpression(Operation *op) {
    std::string text = expressionPattern(op).str();
    if (text.empty()) {
      unsupported("'" + op->getName().getStringRef().str() + "'");
      return;
    }
    SmallVector<std::string, 4> words{typeName(op->getResult(0).getType())};
    for (Value operand : op->getOperands())
      words.push_back(nameOf(operand));
    words.resize(4);
    define(op->getResult(0),
           formatv(text.c_str(), words[0], words[1], words[2], words[3]));
  }

  void emit(func::FuncOp function) {
    if (function.isExternal() || !function.getBody().hasOneBlock() ||
        function.getNumResults() > 1) {
      unsupported(
          "a function without exactly one block and at most one result");
      return;
    }
    nextName = 0;
    std::string result = function.getNumResults() == 0
                             ? "void"
                             : typeName(function.getResultTypes()[0]);
    auto port = [&](Value argument) { return declare(argument); };
    out << "\n"
        << result << " " << function.getName() << "("
        << joined(function.getArguments(), ", ", port) << ")";
    emitBraced(function.getBody());
    out << "\n";
  }

  void emit(func::ReturnOp op) {
    if (op.getNumOperands() == 1)
      out << "return " << nameOf(op.getOperand(0)) << ";\n";
  }

  void emit(func::CallOp call) {
    auto name = [&](Value operand) { return nameOf(operand); };
    std::string text = call.getCallee().str() + "(" +
                       joined(call.getOperands(), ", ", name) + ")";
    if (call.getNumResults() == 1)
      define(call.getResult(0), text);
    else
      out << text << ";\n";
  }

  void emit(affine::AffineForOp loop) {
    for (auto [result, carried, initial] : llvm::zip(
             loop.getResults(), loop.getRegionIterArgs(), loop.getInits())) {
      define(result, nameOf(initial));
      std::string name = nameOf(result);
      names[carried] = name;
    }
    std::string counter = declare(loop.getInductionVar());
    out << formatv("for ({0} = {2}; {1} < {3}; {1} += {4})", counter,
                   nameOf(loop.getInductionVar()),
                   bound(loop.getLowerBoundMap(), loop.getLowerBoundOperands(),
                         "std::max"),
                   bound(loop.getUpperBoundMap(), loop.getUpperBoundOperands(),
                         "std::min"),
                   loop.getStepAsInt());
    emitBraced(loop.getRegion());
    out << "\n";
  }

  void emit(affine::AffineIfOp branch) {
    for (Value result : branch.getResults())
      out << declare(result) << ";\n";
    IntegerSet set = branch.getIntegerSet();
    auto condition = [&](unsigned index) {
      return affineText(set.getConstraint(index), set.getNumDims(),
                        branch.getOperands()) +
             (set.isEq(index) ? " == 0" : " >= 0");
    };
    out << "if ("
        << joined(llvm::seq(set.getNumConstraints()), " && ", condition) << ")";
    emitBraced(branch.getThenRegion());
    if (branch.hasElse()) {
      out << " else";
      emitBraced(branch.getElseRegion());
    }
    out << "\n";
  }

  void emit(affine::AffineYieldOp yield) {
    // Carried values change together, so copy any that is also a source first.
    SmallVector<std::string> sources;
    for (Value value : yield.getOperands()) {
      sources.push_back(nameOf(value));
      if (!isa<BlockArgument>(value))
        continue;
      std::string copy = formatv("v{0}", nextName++);
      out << declarator(value.getType(), copy) << " = " << sources.back()
          << ";\n";
      sources.back() = copy;
    }
    for (auto [result, source] :
         llvm::zip(yield->getParentOp()->getResults(), sources))
      out << nameOf(result) << " = " << source << ";\n";
  }

  void emit(affine::AffineApplyOp op) {
    define(op, mapText(op.getAffineMap(), op.getMapOperands(), ""));
  }
  void emit(affine::AffineLoadOp load) { define(load, element(load)); }
  void emit(affine::AffineStoreOp store) {
    out << element(store) << " = " << nameOf(store.getValue()) << ";\n";
  }
  void emit(memref::LoadOp load) { define(load, indexedElement(load)); }
  void emit(memref::StoreOp store) {
    out << indexedElement(store) << " = " << nameOf(store.getValue()) << ";\n";
  }
  void emit(arith::ConstantOp op) { define(op, literal(op.getValue())); }
  void emit(memref::GetGlobalOp op) { names[op] = op.getName().str(); }

  void emit(memref::GlobalOp global) {
    out << "\nstatic " << (global.getConstant() ? "const " : "")
        << declarator(global.getType(), global.getSymName());
    auto text = [&](Attribute value) { return literal(value); };
    if (auto values =
            dyn_cast_or_null<DenseElementsAttr>(global.getInitialValueAttr()))
      out << " = {" << joined(values.getValues<Attribute>(), ", ", text) << "}";
    else if (!global.isUninitialized())
      unsupported("a global without a dense initial value");
    out << ";\n";
  }

  void emit(hls::PipelineOp op) {
    out << "#pragma HLS pipeline II=" << op.getIi() << "\n";
  }
  void emit(hls::PartitionOp op) {
    out << formatv(
        "#pragma HLS array_partition variable={0} cyclic factor={1} dim={2}\n",
        nameOf(op.getArray()), op.getFactor(), op.getDim() + 1);
  }
  void emit(hls::LanesOp op) { define(op, std::to_string(op.getCount())); }
  void emit(hls::ProbeOp op) {
    out << "static_cast<void>(" << nameOf(op.getValue()) << ");\n";
  }
};

} // namespace

LogicalResult hls::emitCpp(Operation *op, raw_ostream &out) {
  auto module = dyn_cast<ModuleOp>(op);
  if (!module)
    return op->emitError("expected a module");
  // Buffered, so that a failure leaves no half-written program.
  std::string text;
  llvm::raw_string_ostream buffer(text);
  if (failed(CppEmitter(buffer).emitModule(module)))
    return failure();
  out << text;
  return success();
}
