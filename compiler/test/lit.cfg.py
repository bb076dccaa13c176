"""The reference compiler's lit suite. CMake's lit.site.cfg.py loads this file."""

import os

import lit.formats
from lit.llvm import llvm_config

config.name = "HLS"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.hls_build, "test")

llvm_config.use_default_substitutions()
llvm_config.with_environment("PATH", config.llvm_tools_dir, append_path=True)
llvm_config.add_tool_substitutions(["hls-opt", "hls-translate"], [os.path.join(config.hls_build, "bin")])
