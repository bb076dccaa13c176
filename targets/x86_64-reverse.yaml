# Like x86_64, but the project's own code walks LLVM's address-ordered containers backwards.
# So comparing the two shows a loop over a small SmallPtrSet, which has the same order on every architecture.
processor: x86_64
triple: x86_64-unknown-linux-gnu
debian: amd64
elf: { machine: 62, bits: 64, endian: little }
cc: x86_64-linux-gnu-gcc
cxx: x86_64-linux-gnu-g++
qemu: qemu-x86_64
iteration: reversed
