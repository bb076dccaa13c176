aliases: [arm64]
processor: aarch64
triple: aarch64-unknown-linux-gnu
debian: arm64
elf: { machine: 183, bits: 64, endian: little }
cc: aarch64-linux-gnu-gcc
cxx: aarch64-linux-gnu-g++
qemu: qemu-aarch64
# Emulated pointer authentication slows code built with branch protection many times over.
cpu: max,pauth=off
