// Directives that the passes leave in the IR and the emitter turns into pragmas.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Hls_Dialect : Dialect {
  let name = "hls";
  let cppNamespace = "::hls";
  let summary = "Directives for high-level synthesis";
}

class Hls_Op<string mnemonic, list<Trait> traits = []>
    : Op<Hls_Dialect, mnemonic, traits>;

def Hls_PipelineOp : Hls_Op<"pipeline"> {
  let summary = "Starts an iteration of the enclosing loop every `ii` cycles";
  let arguments = (ins I64Attr:$ii);
  let assemblyFormat = "`ii` $ii attr-dict";
  let hasVerifier = 1;
}

def Hls_PartitionOp : Hls_Op<"partition"> {
  let summary = "Deals one dimension of an array out to `factor` memory banks";
  let arguments = (ins AnyStaticShapeMemRef:$array, I64Attr:$dim, I64Attr:$factor);
  let assemblyFormat = "$array `dim` $dim `factor` $factor attr-dict `:` type($array)";
  let hasVerifier = 1;
}

def Hls_LanesOp : Hls_Op<"lanes", [Pure]> {
  let summary = "The number of copies of a datapath that work side by side";
  let arguments = (ins I32Attr:$count);
  let results = (outs I32:$result);
  let assemblyFormat = "$count attr-dict";
}

def Hls_ProbeOp : Hls_Op<"probe"> {
  let summary = "Keeps a value alive, so that a waveform can show it";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}
