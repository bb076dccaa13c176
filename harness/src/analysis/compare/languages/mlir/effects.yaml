# What upstream's ops do, as far as their order matters. An op that is not here may do anything.

# In these, a value's name is only the printer's choice. In any other dialect it may be that of a port.
upstream_dialects: [acc, affine, amdgpu, amx, arith, arm_neon, arm_sme, arm_sve, async, bufferization, builtin, cf,
                    complex, dlti, emitc, func, gpu, index, irdl, linalg, llvm, math, memref, mesh, ml_program, mpi,
                    nvgpu, nvvm, omp, pdl, pdl_interp, polynomial, ptr, quant, rocdl, scf, shape, shard, sparse_tensor,
                    spirv, std, tensor, tosa, transform, ub, vector, x86vector, xegpu]

# No effect, whatever its operands. An op with regions also has the effects of what is in them.
pure:
  affine: [apply, delinearize_index, for, if, max, min, parallel]
  arith: [addf, addi, addui_extended, andi, bitcast, cmpf, cmpi, constant, divf, extf, extsi, extui, fptosi, fptoui,
          index_cast, index_castui, maxf, maximumf, maxnumf, maxsi, maxui, minf, minimumf, minnumf, minsi, minui, mulf,
          muli, mulsi_extended, mului_extended, negf, ori, remf, select, shli, shrsi, shrui, sitofp, subf, subi,
          truncf, trunci, uitofp, xori]
  builtin: [unrealized_conversion_cast]
  complex: [abs, add, angle, atan2, bitcast, conj, constant, cos, create, div, eq, exp, expm1, im, log, log1p, mul,
            neg, neq, pow, re, rsqrt, sign, sin, sqrt, sub, tan, tanh]
  emitc: [constant]
  func: [constant]
  gpu: [block_dim, block_id, cluster_dim, cluster_id, global_id, grid_dim, lane_id, num_subgroups, subgroup_id,
        subgroup_size, thread_id]
  index: [add, and, bool.constant, casts, castu, cmp, constant, maxs, maxu, mins, minu, mul, or, shl, shrs, shru,
          sizeof, sub, xor]
  linalg: [index]
  llvm: [add, addrspacecast, and, ashr, bitcast, extractelement, extractvalue, fadd, fcmp, fdiv, fmul, fneg, fpext,
         fptosi, fptoui, fptrunc, frem, fsub, getelementptr, icmp, insertelement, insertvalue, inttoptr, lshr,
         mlir.addressof, mlir.constant, mlir.none, mlir.poison, mlir.undef, mlir.zero, mul, or, ptrtoint, select, sext,
         shl, shufflevector, sitofp, sub, trunc, uitofp, xor, zext, intr.abs, intr.ceil, intr.copysign, intr.cos,
         intr.exp, intr.fabs, intr.floor, intr.fma, intr.fmuladd, intr.log, intr.maxnum, intr.minnum, intr.pow,
         intr.sin, intr.smax, intr.smin, intr.sqrt, intr.umax, intr.umin]
  math: [absf, absi, acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, ceil, copysign, cos, cosh, ctlz, ctpop, cttz,
         erf, exp, exp2, expm1, floor, fma, fpowi, ipowi, log, log10, log1p, log2, powf, round, roundeven, rsqrt, sin,
         sinh, sqrt, tan, tanh, trunc]
  memref: [cast, collapse_shape, dim, expand_shape, extract_aligned_pointer_as_index, extract_strided_metadata,
           get_global, memory_space_cast, rank, reinterpret_cast, subview, transpose, view]
  scf: [for, if, index_switch]
  spirv: [Constant]
  # Until LLVM 14 these had no prefix.
  std: [absf, addf, addi, and, ceilf, cmpf, cmpi, constant, copysign, cos, dim, divf, exp, extract_element, floorf,
        fpext, fptosi, fptoui, fptrunc, get_global_memref, index_cast, log, memref_cast, mulf, muli, negf, or, rank,
        remf, rsqrt, select, sexti, shift_left, shift_right_signed, shift_right_unsigned, sin, sitofp, splat, sqrt,
        subf, subi, subview, tanh, tensor_cast, trunci, uitofp, view, xor, zexti]
  tensor: [bitcast, cast, collapse_shape, concat, dim, empty, expand_shape, extract, extract_slice, from_elements,
           generate, insert, insert_slice, pack, pad, rank, reshape, splat, unpack]
  tosa: [abs, add, argmax, avg_pool2d, bitwise_and, bitwise_not, bitwise_or, bitwise_xor, cast, ceil, clamp, concat,
         const, conv2d, conv3d, depthwise_conv2d, equal, exp, floor, fully_connected, greater, greater_equal, log,
         matmul, max_pool2d, maximum, minimum, mul, negate, pad, pow, reciprocal, reduce_max, reduce_min, reduce_sum,
         rescale, reshape, rsqrt, select, sigmoid, slice, sub, tanh, tile, transpose]
  ub: [poison]
  vector: [bitcast, broadcast, constant_mask, contract, create_mask, extract, extract_strided_slice, extractelement,
           flat_transpose, fma, from_elements, insert, insert_strided_slice, insertelement, interleave,
           multi_reduction, outerproduct, reduction, scan, shape_cast, shuffle, splat, step, transpose, type_cast,
           vscale]

# Pure when they return tensors and take no buffer.
pure_on_tensors:
  linalg: [add, batch_matmul, broadcast, conv_1d, conv_2d, conv_2d_nchw_fchw, conv_2d_nhwc_hwcf, conv_3d, copy, dot,
           elemwise_binary, elemwise_unary, fill, generic, map, matmul, matvec, mul, reduce, sub, transpose,
           vecmat]

# They can trap, so they stay on their side of an op that may not return.
traps:
  arith: [ceildivsi, ceildivui, divsi, divui, floordivsi, remsi, remui]
  index: [ceildivs, ceildivu, divs, divu, floordivs, rems, remu]
  llvm: [sdiv, srem, udiv, urem]
  std: [ceildivi_signed, divi_signed, divi_unsigned, floordivi_signed, remi_signed, remi_unsigned]

allocates:
  llvm: [alloca]
  memref: [alloc, alloca]
  std: [alloc, alloca]

# Each with the position of the operand that is the memory.
reads:
  affine: { load: 0, vector_load: 0 }
  llvm: { load: 0 }
  memref: { copy: 0, load: 0 }
  std: { load: 0 }
  vector: { expandload: 0, gather: 0, load: 0, maskedload: 0, transfer_read: 0 }
writes:
  affine: { store: 1, vector_store: 1 }
  llvm: { store: 1 }
  memref: { copy: 1, dealloc: 0, store: 1 }
  std: { dealloc: 0, store: 1 }
  vector: { compressstore: 0, maskedstore: 0, scatter: 0, store: 1, transfer_write: 1 }

# Known to have any effect, so that nobody is advised to declare them pure.
effects:
  cf: [assert]
  emitc: [assign, call, call_opaque, include, verbatim]
  func: [call, call_indirect]
  gpu: [barrier, launch, launch_func, printf]
  llvm: [atomicrmw, call, cmpxchg, fence, inline_asm]
  memref: [atomic_rmw, generic_atomic_rmw]
  scf: [while]
  std: [assert, call, call_indirect]
  vector: [print]

terminators:
  affine: [yield]
  cf: [br, cond_br, switch]
  emitc: [return, yield]
  func: [return]
  gpu: [module_end, return, terminator, yield]
  linalg: [yield]
  llvm: [br, cond_br, return, switch, unreachable]
  scf: [condition, yield]
  std: [br, cond_br, return, switch]
  tensor: [yield]

# They define a name. symbols.rs recognises others by their looks.
symbols:
  builtin: [func]
  emitc: [func, global]
  func: [func]
  llvm: [func, mlir.global]
  memref: [global]
  ml_program: [func, global]
  spirv: [func, GlobalVariable]
  std: [global_memref]

# Their bodies are lists of symbols.
modules:
  builtin: [module]
  gpu: [module]
  spirv: [module]

commutative:
  arith: [addf, addi, addui_extended, andi, maxf, maximumf, maxnumf, maxsi, maxui, minf, minimumf, minnumf, minsi,
          minui, mulf, muli, mulsi_extended, mului_extended, ori, xori]
  complex: [eq, neq]
  index: [add, and, maxs, maxu, mins, minu, mul, or, xor]
  llvm: [add, and, fadd, fmul, mul, or, xor]
  std: [addf, addi, and, mulf, muli, or, xor]
  tosa: [add, bitwise_and, bitwise_or, bitwise_xor, equal, maximum, minimum]
