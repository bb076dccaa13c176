# A project's own words, a job's result, and errors that no other rule explains.

- pattern: '(?:^|[.:] )(?:(?:Failed to|Unable to|[Cc]ould not|[Cc]ouldn.t|[Cc]annot|[Cc]an.t|Did not) (?:find|locate) (?<phrase>[^,;(]+?)(?:[.!:] |[.!:]?$|[,;(]| - )|(?<phrase2>[^,;:(]+?)(?:(?: was| is| were)? (?:not found|NOT found|NOT FOUND|could not be found|is required but)| (?:was|is|were)n.t found| couldn.t be found))'
  in_cmake: true
  samples:
    - finds: [error dependency verilator]
      log: |
        CMake Error at CMakeLists.txt:30 (message):
          The verilator executable was not found.  Simulation needs it.
    - finds: [warning dependency Z3]
      log: |
        CMake Warning at CMakeLists.txt:30 (message):
          Z3 isn't found.
    - finds: [note dependency fmt]
      log: |
        CMake Warning at CMakeLists.txt:30 (message):
          fmt was not found.


        -- Fetching fmt 11.0

- pattern: '^-- +(?:(?:Failed to|Unable to|[Cc]ould not|[Cc]ouldn.t|[Cc]annot|[Cc]an.t|Did not) (?:find|locate) (?<phrase>[^,;(]+?)(?:[.!:] |[.!:]?$|[,;(]| - )|(?<phrase2>[^,;:(]+?):?(?: was| is| were)? (?:not found|NOT found|NOT FOUND))'
  means: harmless
  samples:
    - { finds: [note dependency FileCheck], log: "-- Failed to find LLVM FileCheck" }
    - { finds: [warning dependency Vitis HLS], log: "-- Vitis HLS not found, disabling the synthesis tests" }
    - { finds: [warning dependency SWIG], log: "-- Could NOT find SWIG\n-- SWIG not found: Python bindings are off" }
    - { finds: [note dependency dot], log: "-- Could not find dot\n-- Assertions will not be enabled" }
    - finds: [warning dependency yosys]
      log: |
        -- Did not find yosys.
        -- The equivalence tests will be skipped.

- pattern: '^(?:(?i:warning): )?(?<phrase>[\w.+ -]{2,40}?)(?: was| is)? not found[;,.:] (?:so )?(?:[Ss]kipping|[Dd]isabling)'
  means: switched-off
  samples:
    - { finds: [warning dependency yosys], log: "Warning: yosys not found, skipping the synthesis tests" }

- pattern: '^configure: error: (?:(?:[Cc]ould not|[Cc]annot|[Uu]nable to) find (?<phrase>[^,;(]+)|(?<phrase2>[^,;:(]+?) (?:not found|is required))'
  samples:
    - { finds: [error dependency gmp.h], log: "configure: error: gmp.h header not found" }

- pattern: '^-- (?:Configuring done|Build files have been written)|^Build targets in project|^config(?:\.status|ure): creating|^\[100%\] Built target|^100% tests passed|^test result: ok|^Finished .*target\(s\)'
  means: succeeded
  samples:
    - finds: [note dependency llvm-config]
      log: |
        -- The C compiler identification is GNU 12.2.0
        sh: 1: /sysroot/bin/llvm-config: Exec format error
        -- Configuring done
    - { finds: [note dependency acme-fmt], log: "/bin/sh: 1: acme-fmt: not found\n[100%] Built target format" }

- pattern: '^-- .*(?:isabl|kipp|will not|won''t|ot building)'
  means: consequence
  samples:
    - { finds: [], log: "-- Doxygen disabled." }

- pattern: '^FAILED: '
  means: command-failed
  samples:
    - finds: [error build build]
      log: |
        FAILED: gen/ops.inc
        cd /b && ./generate
        ninja: build stopped: subcommand failed.

- pattern: '(?:^|[:\]|>] )(?:-- Configuring incomplete|ninja: (?:build stopped|error: rebuilding)|g?make(?:\[\d+\])?: \*\*\* )|^error: could not compile|Process completed with exit code [1-9]|did not complete successfully|^ERROR: Job failed|^Errors while running CTest'
  means: failed
  samples:
    - { finds: [error build build], log: "./check.sh\nProcess completed with exit code 3." }
    - { finds: [error build build], log: "[job] make: *** [all] Error 2" }

# A wrapper says only that what it started has failed.
- pattern: '^error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure|command .* failed with exit)|^ERROR: (?:Failed building|Could not build wheels|Failed to build|Build did NOT complete)|CalledProcessError: '
  means: failed
  samples:
    - { finds: [error build build], log: "error: subprocess-exited-with-error" }
    - finds: [error dependency MLIR]
      log: |
        error: subprocess-exited-with-error
            CMake Error at CMakeLists.txt:9 (find_package):
              Could not find a package configuration file provided by "MLIR" with any of
        ERROR: Failed building wheel for acme

- pattern: '(?:\.mlir:\d+:\d+|":\d+:\d+\)): error: |: error: (?:.[\w.]+. op |[\w-]+: (?:expected|excluded) string)'
  means: diagnostic
  samples:
    - finds: [error diagnostic arith.addi]
      log: "in.mlir:3:8: error: 'arith.addi' op requires the same type for all operands and results"
    - { finds: ["error check a.td:7"], log: "a.td:7:11: error: CHECK-NEXT: expected string not found in input" }

- pattern: ': (?:fatal )?error: |^error(?:\[E\d+\])?: |undefined reference to|: ERROR: |multiple definition of'
  means: error
  samples:
    - finds: [error build build]
      log: |
        a.h:3:1: error: 'Value' does not name a type
        a.h:3:1: error: 'Value' does not name a type
        make: *** [Makefile:2: a.o] Error 1
