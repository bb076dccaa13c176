# Hooks for https://pre-commit.com. docs/scan.md shows how to use them.
# They take no file names, because a change to one file can add a hazard to another.
- id: samebits-scan
  name: samebits scan
  description: Finds the order hazards that a commit adds to C++ source. Compiles samebits once.
  language: rust
  entry: samebits scan --since HEAD
  types_or: [c, c++]
  pass_filenames: false
- id: samebits-scan-installed
  name: samebits scan
  description: The same, with the samebits that is on PATH.
  language: system
  entry: samebits scan --since HEAD
  types_or: [c, c++]
  pass_filenames: false
