# 64-bit IBM Z, big-endian, built with GCC.
processor: s390x
triple: s390x-unknown-linux-gnu
debian: s390x
elf: { machine: 22, bits: 64, endian: big }
cc: s390x-linux-gnu-gcc
cxx: s390x-linux-gnu-g++
qemu: qemu-s390x
