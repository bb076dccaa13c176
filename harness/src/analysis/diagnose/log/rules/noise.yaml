# What looks like trouble and is not.

- pattern: '^-- (?:Looking for |Performing Test |Check for |Check size of |Checking whether |Check if )'
  means: noise
  samples:
    - { finds: [], log: "-- Looking for mach/mach.h - not found\n-- Performing Test HAS_WERROR - Failed" }

- pattern: '^(?:Found CMake: NO|Did not find CMake|Did not find pkg-config|Found Pkg-config: NO|Has header |Checking for function )'
  means: noise
  samples:
    - { finds: [], log: "Did not find CMake 'cmake'\nFound CMake: NO\nHas header \"sys/event.h\" : NO" }

- pattern: '^(?:g?make|ninja)(?:\[\d+\])?: .* Error \d+ \(ignored\)$'
  means: succeeded
  samples:
    - finds: [note dependency ctags]
      log: |
        /bin/sh: 1: ctags: not found
        make: [Makefile:9: tags] Error 127 (ignored)

- pattern: 'cmTC_[0-9a-f]|/CMakeScratch/|/CMakeTmp/|conftest\.c|/meson-private/tmp'
  means: probe
  samples:
    - finds: []
      log: |
        /b/CMakeFiles/CMakeScratch/TryCompile-x1/CheckIncludeFile.c:1:10: fatal error: mach/mach.h: No such file or directory
        compilation terminated.
        /usr/bin/cc CMakeFiles/cmTC_51f0e.dir/CheckFunctionExists.c.o -o cmTC_51f0e -lpthreads
        /usr/bin/ld: cannot find -lpthreads: No such file or directory
        gmake[1]: *** [CMakeFiles/cmTC_51f0e.dir/build.make:99: cmTC_51f0e] Error 1

- pattern: '^CMAKE_\w+:\w+=\w+-NOTFOUND|_DEBUG-NOTFOUND$'
  means: noise
  samples:
    - { finds: [], log: "CMAKE_DLLTOOL:FILEPATH=CMAKE_DLLTOOL-NOTFOUND" }

# These follow from an error that has been reported.
- pattern: '^CMAKE_\w+_COMPILER not set, after EnableLanguage'
  in_cmake: true
  means: noise
  samples:
    - { finds: [], log: "CMake Error: CMAKE_C_COMPILER not set, after EnableLanguage" }

- pattern: '^(?:collect2: error: ld returned|(?:clang|cc|c\+\+)\S*: error: linker command failed|error: linking with |error: aborting due to)'
  means: noise
  samples:
    - finds: [error dependency libisl]
      log: |
        /usr/bin/ld: cannot find -lisl
        collect2: error: ld returned 1 exit status
