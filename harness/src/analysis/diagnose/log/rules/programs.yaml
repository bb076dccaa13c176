# Programs that do not start: QEMU, the loader, the shell and Python.

- pattern: '\^M: bad interpreter|\\r[''’]: (?:No such file or directory|command not found)'
  means: may-have-stopped
  kind: build
  name: line endings
  says: a script has CRLF line endings
  fix: save it with LF, and give it `eol=lf` in .gitattributes
  samples:
    - { finds: [error build line endings], log: "bash: ./build.sh: /bin/sh^M: bad interpreter: No such file or directory" }
    - { finds: [error build line endings], log: "/usr/bin/env: 'bash\\r': No such file or directory" }
    - { finds: [error build line endings], log: "build.sh: line 2: $'\\r': command not found" }

- pattern: '(?<name>[\w.+-]+): cannot execute: required file not found'
  means: may-have-stopped
  kind: build
  says: "{name} cannot start: its interpreter or loader is missing, or it is a script with CRLF line endings"
  samples:
    - { finds: [error build build.sh], log: "bash: line 1: ./build.sh: cannot execute: required file not found" }

- pattern: "(?<qemu>qemu-[\\w-]+): Could not open '(?<path>(?:[^']*/)?(?<name>[^'/]+))'|^(?<path2>/lib\\S*/(?<name2>ld[\\w.-]*\\.so[.\\d]*)): No such file"
  kind: emulator
  at_run_time: true
  says: "QEMU did not find the target's loader {path}, so the program never started"
  fix: give QEMU the target's sysroot, with -L or QEMU_LD_PREFIX
  samples:
    - finds: [error emulator ld-linux-aarch64.so.1]
      log: "qemu-aarch64-static: Could not open '/lib/ld-linux-aarch64.so.1': No such file or directory"

- pattern: '(?<name>qemu-[\w-]+): (?<problem>.*(?:Invalid ELF image|[Uu]nable to find CPU|Unable to reserve|QEMU internal SIG|are not available in).*)'
  kind: emulator
  at_run_time: true
  says: "{name} could not run the program: {problem}"
  fix: check that the program, the emulator and its -cpu are for one architecture
  samples:
    - { finds: [error emulator qemu-s390x], log: "qemu-s390x: bin/acme-opt: Invalid ELF image for this architecture" }

- pattern: "(?:^|[\\s/'])(?<name>[\\w.+-]+): (?:cannot execute binary file|(?:1: )?Syntax error: (?:word|.\\(.|.\\).) unexpected|[Ee]xec format error)|Exec format error: '(?:[^']*/)?(?<name2>[^']+)'"
  says: "{name} is a program for another architecture, and was started on this one"
  fix: a cross build needs the host's copy of each generator; other programs need an emulator
  samples:
    - { finds: [error dependency llvm-tblgen], log: "/bin/bash: line 1: ../bin/llvm-tblgen: cannot execute binary file: Exec format error" }
    - { finds: [error dependency acme-gen], log: "OSError: [Errno 8] Exec format error: '/b/bin/acme-gen'" }

- pattern: '(?:error while loading shared libraries|Error|error): (?:\S*/)?(?<name>[\w.+-]+\.so[.\w]*): cannot open shared object file|Library not loaded: (?:\S*/)?(?<name2>\S+)'
  at_run_time: true
  sought: library
  says: "the shared library {name} was not found"
  samples:
    - finds: [error dependency libMLIR.so.19.1]
      log: "bin/acme-opt: error while loading shared libraries: libMLIR.so.19.1: cannot open shared object file: No such file or directory"
    - finds: [error dependency libffi.so.7]
      log: "ImportError: libffi.so.7: cannot open shared object file: No such file or directory"

- pattern: '(?<name>[\w.+-]+\.so[.\w]*): (?:wrong ELF class|ELF file data encoding not|invalid ELF header)'
  at_run_time: true
  says: "the shared library {name} is for another architecture"
  fix: put the target's copy first on the library path
  samples:
    - finds: [error dependency libz.so.1]
      log: "acme-opt: error while loading shared libraries: /opt/lib/libz.so.1: ELF file data encoding not big-endian"

- pattern: "(?<path>(?:\\S*/)?(?<library>[\\w.+-]+)): version .(?<version>[\\w.]+)' not found"
  at_run_time: true
  name: "{library} ({version})"
  says: "{library} is too old: it lacks {version}"
  instead: "{path}, an older version"
  fix: run the program against the libraries that it was built with
  samples:
    - finds: ["error dependency libc.so.6 (GLIBC_2.38)"]
      log: "./acme-opt: /lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.38' not found (required by ./acme-opt)"

- pattern: "(?:(?:ModuleNotFound|Import)Error|python[\\d.]*): No module named '?(?<name>[\\w.]+)"
  means: may-have-stopped
  at_run_time: true
  sought: python
  samples:
    - finds: [error dependency mlir._mlir_libs]
      log: |
        Traceback (most recent call last):
          File "gen.py", line 1, in <module>
        ModuleNotFoundError: No module named 'mlir._mlir_libs'
    - finds: [note dependency numpy]
      log: |
        -- Found Python3: /usr/bin/python3
        ModuleNotFoundError: No module named 'numpy'
        -- Configuring done

- pattern: "python[\\d.]*: can't open file '(?<path>(?:[^']*/)?(?<name>[^']+))': .Errno 2"
  means: may-have-stopped
  says: "Python did not find the script {path}"
  fix: check the path; for llvm-lit, set LLVM_EXTERNAL_LIT
  samples:
    - finds: [error dependency llvm-lit]
      log: "/usr/bin/python3: can't open file '/b/bin/llvm-lit': [Errno 2] No such file or directory"

- pattern: "(?:^|[\\s/'])(?<name>[\\w.+-]+)'?: [Cc]ommand not found|(?:sh|\\.sh|configure)(?:: \\d+)?: (?:\\d+: |exec: |eval: )*(?:\\S*/)?(?<name2>[\\w.+-]+): not found|command not found: (?<name3>\\S+)"
  means: may-have-stopped
  sought: program
  samples:
    - { finds: [error dependency FileCheck], log: "/b/test/Output/a.mlir.script: line 1: FileCheck: command not found" }
    - { finds: [note dependency acme-fmt], log: "[9/9] Formatting\n/bin/sh: 1: acme-fmt: not found" }
    - finds: [error dependency flex]
      log: |
        FAILED: lexer.cpp
        /bin/sh: 1: flex: not found
        [7/9] Building CXX object a.o
    - finds: [note dependency git, error dependency MLIR]
      log: |
        sh: 1: git: not found
        -- Detecting CXX compile features - done
        CMake Error at CMakeLists.txt:9 (find_package):
          Could not find a package configuration file provided by "MLIR" with any of
          the following names:
        -- Configuring incomplete, errors occurred!

- pattern: "^(?:(?:/usr/bin/)?env|g?make(?:\\[\\d+\\])?): ['‘]?(?:\\S*/)?(?<name>[\\w.+-]+)['’]?: No such file or directory|(?:[./]script|sh): line \\d+: (?:\\S*/bin/|<build>/(?:\\S*/)?)(?<name2>[\\w.+-]+): No such file or directory|(?:\\S*/)(?<name3>[\\w.+-]+): bad interpreter|error: unable to find .(?<name4>[^']+)' in PATH"
  means: may-have-stopped
  sought: program
  samples:
    - { finds: [error dependency python], log: "/usr/bin/env: 'python': No such file or directory" }
    - { finds: [error dependency bison], log: "make[1]: bison: No such file or directory" }

- pattern: 'require (?<name>bison) (?<wanted>[\d.]*\d), but have (?<found>[\d.]*\d)'
  says: "the grammar needs {name} {wanted} or later"
  instead: "version {found}"
  samples:
    - { finds: [error dependency bison], log: "parse.y:1.10-14: error: require bison 3.8, but have 3.0.4" }

- pattern: "^E: (?:Unable to locate package (?<name>\\S+)|Package '(?<name2>[^']+)' has no installation)|No matching distribution found for (?<name3>[\\w.-]+)"
  says: "the package manager has no package {name}"
  fix: check its name, and that the package sources carry it for this release and architecture
  samples:
    - { finds: [error dependency libmlir-25-dev], log: "E: Unable to locate package libmlir-25-dev" }
    - { finds: [error dependency torch-mlir], log: "ERROR: No matching distribution found for torch-mlir==1.0" }
