# 64-bit Arm, little-endian, built with GCC.
aliases: [arm64]
processor: aarch64
triple: aarch64-unknown-linux-gnu
debian: arm64
elf: { machine: 183, bits: 64, endian: little }
cc: aarch64-linux-gnu-gcc
cxx: aarch64-linux-gnu-g++
qemu: qemu-aarch64
# Pointer authentication is off: emulating it makes code built with branch protection many times slower.
cpu: max,pauth=off
