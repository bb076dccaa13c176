// Puts the compiler together: its dialects, passes and translation.

#include "hls/Compiler.h"
#include "hls/Dialect.h"
#include "hls/Passes.h"
#include "hls/Search.h"

#include "mlir/Dialect/Affine/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

static void buildOptimizePipeline(OpPassManager &module) {
  OpPassManager &function = module.nest<func::FuncOp>();
  function.addPass(affine::createAffineLoopInvariantCodeMotionPass());
  function.addPass(hls::createUnrollLoopsPass());
  function.addPass(createCanonicalizerPass());
  function.addPass(affine::createAffineScalarReplacementPass());
  function.addPass(createCSEPass());
  function.addPass(hls::createPartitionArraysPass());
  function.addPass(hls::createPipelineLoopsPass());
}

void hls::registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect, func::FuncDialect,
                  HlsDialect, math::MathDialect, memref::MemRefDialect>();
}

void hls::registerPasses() {
  affine::registerAffinePasses();
  registerTransformsPasses();
  registerPass(createUnrollLoopsPass);
  registerPass(createPipelineLoopsPass);
  registerPass(createPartitionArraysPass);
  registerPlantFault();
  seedSearch();
  PassPipelineRegistration<>("hls-optimize", "Unroll, partition and pipeline",
                             buildOptimizePipeline);
}

void hls::registerTranslation() {
  TranslateFromMLIRRegistration("emit-hls-cpp", "Write C++ with HLS pragmas",
                                emitCpp, registerDialects);
}

std::optional<std::string> hls::compile(const std::string &source,
                                        const std::string &pipeline,
                                        std::string &errors) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::raw_string_ostream errorStream(errors);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    errorStream << diagnostic << "\n";
  });

  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(source, &context);
  auto passes =
      PassManager::on<ModuleOp>(&context, OpPassManager::Nesting::Implicit);
  std::string cpp;
  llvm::raw_string_ostream cppStream(cpp);
  if (!module || failed(parsePassPipeline(pipeline, passes, errorStream)) ||
      failed(passes.run(*module)) || failed(emitCpp(*module, cppStream)))
    return std::nullopt;
  return cpp;
}
