"""Stands in for the file that building MLIR would write, so that its own lit.cfg.py runs Debian's tools."""

import os
import re

import lit.llvm

llvm = lit_config.params["llvm"]
processor = lit_config.params["processor"]
here = os.path.dirname(__file__)
source = os.path.abspath(f"{here}/../mlir")

# lit.cfg.py reads every setting of the template. Start with all of them empty, which means off.
with open(f"{source}/test/lit.site.cfg.py.in", encoding="utf-8") as template:
    for name in re.findall(r"^config\.(\w+) =", template.read(), re.MULTILINE):
        setattr(config, name, "")

config.target_triple = f"{processor}-unknown-linux-gnu"
config.native_target = {"x86_64": "X86", "aarch64": "AArch64", "s390x": "SystemZ"}[processor]
config.host_os = "Linux"
config.llvm_shlib_ext = ".so"
config.llvm_tools_dir = config.mlir_tools_dir = f"{llvm}/bin"
config.llvm_shlib_dir = config.mlir_lib_dir = f"{llvm}/lib"
config.mlir_src_root = source
config.mlir_obj_root = here

lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, f"{source}/test/lit.cfg.py")
config.excludes.add("Unit")
