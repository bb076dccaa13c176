"""Stands in for the file that building MLIR would write, so that its own lit.cfg.py runs Debian's tools."""

import os
import re

import lit.llvm

llvm, source = lit_config.params["llvm"], os.path.abspath(f"{os.path.dirname(__file__)}/../mlir")

# Whatever is not set below is an option that is off.
with open(f"{source}/test/lit.site.cfg.py.in", encoding="utf-8") as template:
    for name in re.findall(r"^config\.(\w+) =", template.read(), re.MULTILINE):
        setattr(config, name, "")
config.target_triple = lit_config.params["processor"] + "-unknown-linux-gnu"
config.native_target = {"x86_64": "X86", "aarch64": "AArch64", "s390x": "SystemZ"}[lit_config.params["processor"]]
config.host_os, config.llvm_shlib_ext = "Linux", ".so"
config.llvm_tools_dir = config.mlir_tools_dir = f"{llvm}/bin"
config.llvm_shlib_dir = config.mlir_lib_dir = f"{llvm}/lib"
config.mlir_src_root, config.mlir_obj_root = source, os.path.dirname(__file__)

lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, f"{source}/test/lit.cfg.py")
config.excludes.add("Unit")
