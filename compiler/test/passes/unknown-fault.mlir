// RUN: not hls-opt %s --plant-fault=typo 2>&1 | FileCheck %s

// CHECK: unknown fault 'typo'; choose from: evaluation-order
