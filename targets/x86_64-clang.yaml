# 64-bit x86, built with Clang. Clang evaluates a call's arguments left to right, and GCC on x86_64 right to left.
# So comparing this target with x86_64 shows bugs of evaluation order without an emulator.
processor: x86_64
triple: x86_64-unknown-linux-gnu
debian: amd64
elf: { machine: 62, bits: 64, endian: little }
cc: clang
cxx: clang++
qemu: qemu-x86_64
