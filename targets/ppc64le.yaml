# 64-bit POWER, little-endian, built with GCC.
aliases: [ppc64el, powerpc64le]
processor: ppc64le
triple: powerpc64le-unknown-linux-gnu
debian: ppc64el
elf: { machine: 21, bits: 64, endian: little }
cc: powerpc64le-linux-gnu-gcc
cxx: powerpc64le-linux-gnu-g++
qemu: qemu-ppc64le
