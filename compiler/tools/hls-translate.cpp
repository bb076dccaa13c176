// Translates MLIR to HLS C++.

#include "hls/Compiler.h"

#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"

int main(int argc, char **argv) {
  hls::registerTranslation();
  return llvm::failed(mlir::mlirTranslateMain(argc, argv, "HLS translator"));
}
