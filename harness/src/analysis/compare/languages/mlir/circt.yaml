# What the ops of CIRCT's core dialects do, in the sections of effects.yaml.

pure:
  comb: [add, and, concat, divs, divu, extract, icmp, mods, modu, mul, mux, or, parity, replicate, reverse, shl, shrs,
         shru, sub, truth_table, xor]
  hw: [aggregate_constant, array_concat, array_create, array_get, array_inject, array_slice, bitcast, constant,
       enum.cmp, enum.constant, param.value, struct_create, struct_explode, struct_extract, struct_inject,
       union_create, union_extract]
  seq: [clock_inv, clock_mux, const_clock, from_clock, from_immutable, to_clock]
  sv: [array_index_inout, concat_str, constantStr, constantX, constantZ, indexed_part_select,
       indexed_part_select_inout, struct_field_inout, unpacked_array_create]

# Hardware that exists side by side. In a graph region their order means nothing; elsewhere they may do anything.
concurrent:
  hw: [instance, instance_choice, triggered, wire]
  seq: [clock_div, clock_gate, compreg, compreg.ce, fifo, firmem, firmem.read_port, firreg, hlmem, initial, read,
        shiftreg]
  sv: [alias, always, alwayscomb, alwaysff, assert.concurrent, assert_property, assign, assume.concurrent,
       assume_property, cover.concurrent, cover_property, ifdef, initial, interface.instance, interface.signal.assign,
       interface.signal.read, localparam, logic, macro.ref.expr, modport.get, read_inout, reg, verbatim.expr, wire,
       xmr, xmr.ref]

# They become text that later text may depend on, so even a concurrent op keeps its place if it holds one.
verbatim:
  sv: [include, macro.def, macro.error, macro.ref, verbatim]

# Of two write ports that hit one address, the later wins.
effects:
  seq: [firmem.read_write_port, firmem.write_port, write]
  sv: [assert, assume, bind, bpassign, case, cover, exit, fatal, fflush, finish, for, force, fwrite, generate, if,
       ifdef.procedural, macro.ref.expr.se, ordered, passign, readmem, release, stop, system, verbatim.expr.se]

terminators:
  hw: [output]
  seq: [yield]
  sv: [return]

symbols:
  hw: [generator.schema, hierpath, module, module.extern, module.generated]
  sv: [macro.decl]

modules:
  firrtl: [circuit]

graph_regions:
  hw: [module]
  sv: [ifdef]

commutative:
  comb: [add, and, mul, or, xor]
