# 64-bit x86, little-endian, built with GCC.
aliases: [amd64, x86-64]
processor: x86_64
triple: x86_64-unknown-linux-gnu
debian: amd64
elf: { machine: 62, bits: 64, endian: little }
cc: x86_64-linux-gnu-gcc
cxx: x86_64-linux-gnu-g++
qemu: qemu-x86_64
