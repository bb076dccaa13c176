// RUN: hls-opt %S/../../kernels/filter/median.mlir --hls-optimize \
// RUN:   | hls-translate --emit-hls-cpp | FileCheck %s

// CHECK-LABEL: void median(
// CHECK-SAME:    int16_t [[IN:v[0-9]+]][34], int16_t [[OUT:v[0-9]+]][32])
// CHECK-DAG:   #pragma HLS array_partition variable=[[OUT]] cyclic factor=2 dim=1
// CHECK-DAG:   #pragma HLS array_partition variable=[[IN]] cyclic factor=4 dim=1
// CHECK:       for (int [[I:v[0-9]+]] = 0; [[I]] < 32; [[I]] += 2) {
// CHECK-NEXT:    #pragma HLS pipeline II=1
