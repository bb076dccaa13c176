#map = affine_map<(d0) -> (d0)>
"builtin.module"() ({
  "func.func"() <{arg_attrs = [{a.x}, {}], function_type = (i1, f32) -> i32, sym_name = "f"}> ({
  ^bb0(%arg0: i1, %arg1: f32):
    %0:2 = "a.pair"(%arg1) : (f32) -> (f64, memref<2xf32, #map>) loc("f":1:2)
    "cf.br"(%0#0)[^bb1] : (f64) -> ()
  ^bb1(%1: f64):  // pred: ^bb0
    %2 = "scf.if"(%arg0) ({
      %4 = "arith.constant"() <{value = dense<"0x0000803F"> : tensor<1xf32>}> : () -> tensor<1xf32>
      %5 = "arith.constant"() <{value = -1.5e+00 : f16}> : () -> f16
      "scf.yield"(%5) : (f16) -> ()
    }, {
    }) {w = 0x7FC00000 : f32} : (i1) -> i64
    "func.return"(%2) : (i64) -> ()
  }) : () -> ()
}) : () -> ()
{-#
  dialect_resources: { builtin: { blob: "0x04000000010203" } }
#-}
