# Clang evaluates arguments left to right, so beside x86_64 it shows order bugs without an emulator.
processor: x86_64
triple: x86_64-unknown-linux-gnu
debian: amd64
elf: { machine: 62, bits: 64, endian: little }
cc: clang
cxx: clang++
qemu: qemu-x86_64
