# Compilers, linkers, Ninja and make.

- pattern: "fatal error: '?(?<name>[^\\s':]+)(?:' file not found|: No such file or directory)|Cannot open include file: '(?<name2>[^']+)'|error: [Cc]ould not find include file '(?<name3>[^']+)'"
  sought: header
  samples:
    - { finds: [error dependency ap_int.h], log: "kernel.cpp:2:10: fatal error: ap_int.h: No such file or directory" }
    - { finds: [error dependency mlir/IR/Value.h], log: "a.cpp:1:10: fatal error: 'mlir/IR/Value.h' file not found" }
    - { finds: [error dependency mlir/IR/OpBase.td], log: "Ops.td:4:9: error: could not find include file 'mlir/IR/OpBase.td'" }

- pattern: 'skipping incompatible (?<path>\S+) when searching for (?:-l(?<library>\S+))'
  means: harmless
  name: "lib{library}"
  sought: library
  says: "the linker passed over a lib{library} for another architecture"
  instead: "{path}, for another architecture"
  samples:
    - finds: [error dependency libz]
      log: |
        s390x-linux-gnu-ld: skipping incompatible /usr/lib/libz.so when searching for -lz
        s390x-linux-gnu-ld: cannot find -lz: No such file or directory

- pattern: '(?:cannot find|unable to find library|library not found for) -l(?<library>[\w.+-]*[\w+])|ld: library .(?<library2>[\w.+-]+). not found|mold: fatal: library not found: (?<library3>\S+)'
  name: "lib{library}"
  sought: library
  says: "the linker did not find {name}"
  samples:
    - { finds: [error dependency libzstd], log: "ld.lld: error: unable to find library -lzstd" }
    - { finds: [error dependency libedit], log: "/usr/bin/ld: cannot find -ledit: No such file or directory" }

- pattern: 'ld(?:\.\w+)?: (?:error: )?cannot (?:find|open) (?:\S*/)?(?<name>[\w.+-]+\.(?:o|a|so[.\d]*))\b|ld(?:\.\w+)?: warning: (?<name2>\S+), needed by .*, not found'
  means: may-have-stopped
  sought: library
  says: "the linker did not find {name}"
  samples:
    - { finds: [error dependency crt1.o], log: "/usr/bin/ld: cannot find crt1.o: No such file or directory" }

- pattern: '(?<path>(?:[^\s:(]*/)?(?<name>[\w.+-]+\.(?:o|a|so[.\d]*)))(?:\(\S+\))?(?:: (?:error adding symbols: [Ff]ile in wrong format|file not recognized: [Ff]ile format not recognized|[Rr]elocations in generic ELF|could not read symbols: [Ff]ile in wrong format|incompatible target|compiled for a \w+ endian system)| is incompatible with )'
  says: "{name} is for another architecture"
  instead: "{path}, for another architecture"
  fix: link the target's copy from its sysroot; a path to the host's has leaked into the build
  samples:
    - finds: [error dependency libffi.so]
      log: "aarch64-linux-gnu-ld: /usr/lib/x86_64-linux-gnu/libffi.so: error adding symbols: file in wrong format"
    - finds: [error dependency libisl.a]
      log: "ld.lld: error: /opt/isl/libisl.a(isl_map.o) is incompatible with elf64-s390"

- pattern: "(?:ninja: error: '|No rule to make target .)(?<path>/\\S*/(?<name>lib[\\w.+-]+\\.(?:a|so[.\\d]*)))'"
  sought: library
  says: "the build needs {path}, which does not exist"
  samples:
    - finds: [error dependency libtinfo.so]
      log: "ninja: error: '/usr/lib/x86_64-linux-gnu/libtinfo.so', needed by 'bin/acme-opt', missing and no known rule to make it"

- pattern: "invalid linker name in argument '-fuse-ld=(?<name>\\w+)'|collect2: fatal error: cannot find .(?<name2>ld)|cannot execute .(?<name3>cc1\\w*|as)\\b"
  sought: program
  says: "the compiler did not find {name}"
  samples:
    - { finds: [error dependency lld], log: "clang: error: invalid linker name in argument '-fuse-ld=lld'" }

- pattern: 'Killed signal terminated program|virtual memory exhausted|terminated with signal 9'
  kind: build
  name: memory
  says: a compiler or linker was killed, most likely for lack of memory
  fix: build with fewer jobs
  samples:
    - { finds: [error build memory], log: "c++: fatal error: Killed signal terminated program cc1plus" }

- pattern: 'No space left on device'
  kind: build
  name: disk
  says: the disk is full
  samples:
    - { finds: [error build disk], log: "/usr/bin/ld: final link failed: No space left on device" }

- pattern: '(?:^|[\s/])(?<name>\w+)-NOTFOUND(?:: not found|: command not found|: No such file)'
  says: "the build runs {name}, which CMake did not find"
  fix: "install it, or set {name} to its path"
  samples:
    - { finds: [error dependency LIT_EXE], log: "cc: error: LIT_EXE-NOTFOUND: No such file or directory" }
