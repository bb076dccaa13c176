// Runs passes over MLIR.

#include "hls/Compiler.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  hls::registerDialects(registry);
  hls::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "HLS optimizer\n", registry));
}
