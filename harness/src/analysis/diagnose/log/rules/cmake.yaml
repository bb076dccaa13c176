# CMake.

- pattern: 'Could not find a configuration file for package "(?<name>[^"]+)" that (?:is compatible with|exactly matches) requested version (?:range )?"(?<wanted>[^"]*)"\.(?:.*not accepted: (?<found>(?:\S+, version: \S+(?: \(\w+\))? ?){1,4}))?'
  in_cmake: true
  sought: cmake
  says: "CMake found {name}, but not in the version that the project asks for ({wanted})"
  instead: "[{found}]"
  samples:
    - finds: [error dependency MLIR]
      log: |
        CMake Error at CMakeLists.txt:5 (find_package):
          Could not find a configuration file for package "MLIR" that exactly matches
          requested version "21.1".

          The following configuration files were considered but not accepted:

            /usr/lib/llvm-16/lib/cmake/mlir/MLIRConfig.cmake, version: 16.0.6

- pattern: 'Could not find a package configuration file provided by "(?<name>[^"]+)"(?: \(requested version (?<wanted>[^)]+)\))?|By not providing "Find(?<name2>[^"]+)\.cmake" in CMAKE_MODULE_PATH'
  in_cmake: true
  sought: cmake
  says: "CMake did not find the package {name}[ {wanted}]"
  samples:
    - finds: [warning dependency nanobind]
      log: |
        CMake Warning at python/CMakeLists.txt:2 (find_package):
          Could not find a package configuration file provided by "nanobind"
        -- Looking for dlopen in dl
          (requested version 2.4) with any of the following names:

            nanobindConfig.cmake

# For an excerpt that starts below the message's heading.
- pattern: 'Add the installation prefix of "(?<name>[^"]+)" to|Could not find a package configuration file provided by "(?<name2>[^"]+)"'
  means: may-have-stopped
  sought: cmake
  says: "CMake did not find the package {name}"
  samples:
    - finds: [error dependency Acme]
      log: |
        acme-config.cmake

        Add the installation prefix of "Acme" to CMAKE_PREFIX_PATH or set
        -- Configuring incomplete, errors occurred!
    - finds: [note dependency Acme]
      log: |
        Add the installation prefix of "Acme" to CMAKE_PREFIX_PATH or set
        -- Configuring done

- pattern: 'No "Find(?<name>[^"]+)\.cmake" found in CMAKE_MODULE_PATH'
  in_cmake: true
  says: "CMake has no module Find{name}.cmake"
  fix: add its folder to CMAKE_MODULE_PATH
  samples:
    - finds: [error dependency Vitis]
      log: |
        CMake Error at CMakeLists.txt:4 (find_package):
          No "FindVitis.cmake" found in CMAKE_MODULE_PATH.

- pattern: 'but it set \S+ to FALSE so package "[^"]+" is considered to be NOT FOUND.* because dependency (?<name>\S+) could not be found|so package "(?<name2>[^"]+)" is considered to be NOT FOUND\.(?: Reason given by package: (?<reason>.*))?'
  in_cmake: true
  sought: cmake
  says: "CMake could not use the package {name}[: {reason}]"
  samples:
    - finds: [error dependency Boost]
      log: |
        CMake Error at CMakeLists.txt:4 (find_package):
          Found package configuration file:

            /opt/acme/AcmeConfig.cmake

          but it set Acme_FOUND to FALSE so package "Acme" is considered to be NOT
          FOUND.  Reason given by package:

          Acme could not be found because dependency Boost could not be found.

- pattern: 'Could NOT find (?<package>Python\d?) \(missing: (?:\w+_NumPy_INCLUDE_DIRS )?NumPy\)'
  in_cmake: true
  name: "{package} NumPy"
  says: "CMake found {package}, and not its component NumPy"
  fix: install NumPy for that interpreter (python3-numpy on Debian)
  samples:
    - finds: [error dependency Python3 NumPy]
      log: |
        CMake Error at CMakeLists.txt:3 (find_package):
          Could NOT find Python3 (missing: Python3_NumPy_INCLUDE_DIRS NumPy) (found
          version "3.11.2")

- pattern: 'Could NOT find (?<name>[\w.+-]*\w)(?:: Found unsuitable version "(?<found>[^"]*)", but required is (?<wanted>[^(]+?)(?: \(|$)|.*?\(missing: (?<missing>[^)]+)\))?'
  in_cmake: true
  sought: cmake
  says: &module "CMake did not find {name}[ {wanted}][ (missing: {missing})]"
  instead: "[version {found}]"
  samples:
    - finds: [error dependency Python3]
      log: |
        CMake Error at /usr/share/cmake/Modules/FindPackageHandleStandardArgs.cmake:230 (message):
          Could NOT find Python3: Found unsuitable version "3.8.2", but required is
          at least "3.10" (found /usr/bin/python3)
        Call Stack (most recent call first):
          CMakeLists.txt:12 (find_package)

- pattern: 'Could NOT find (?<name>[\w.+-]*\w)(?:: Found unsuitable version "(?<found>[^"]*)", but required is (?<wanted>[^(]+?)(?: \(|$)|.*?\(missing: (?<missing>[^)]+)\))?'
  means: may-have-stopped
  sought: cmake
  says: *module
  instead: "[version {found}]"
  samples:
    - { finds: [note dependency LibEdit], log: "-- Could NOT find LibEdit (missing: LibEdit_LIBRARIES)" }
    - finds: [warning dependency OCaml]
      log: |
        -- Could NOT find OCaml (missing: OCAMLFIND OCAML_VERSION)
        -- OCaml bindings disabled.
    - finds: [error dependency pybind11]
      log: |
        -- Could NOT find pybind11 (missing: pybind11_DIR)
        CMake Error at python/CMakeLists.txt:1 (pybind11_add_module):
          Unknown CMake command "pybind11_add_module".

- pattern: 'Could not find (?<variable>\S+) using the following (?:names|files): (?<name>[^\s,]+)'
  in_cmake: true
  says: "CMake did not find {name}, which it needs for {variable}"
  fix: "install it, or set {variable} to its path"
  samples:
    - finds: [error dependency FileCheck]
      log: |
        CMake Error at test/CMakeLists.txt:1 (find_program):
          Could not find FILECHECK_EXE using the following names: FileCheck,
          FileCheck-19

- pattern: 'The imported target "(?<name>[^"]+)" references the file "(?<path>[^"]+)" but this file does not exist|Imported target "(?<name2>[^"]+)" includes non-existent path "(?<path2>[^"]+)"'
  in_cmake: true
  says: "the imported target {name} needs {path}, which does not exist"
  fix: "install the package that has that file: LLVM's and MLIR's CMake files also demand their tools"
  samples:
    - finds: [error dependency mlir-tblgen]
      log: |
        CMake Error at /usr/lib/llvm-19/lib/cmake/mlir/MLIRTargets.cmake:2400 (message):
          The imported target "mlir-tblgen" references the file

             "/usr/lib/llvm-19/bin/mlir-tblgen"

          but this file does not exist.  Possible reasons include:

- pattern: '(?:links to|contains): (?<name>[\w.+-]+)::\S+ but the target was not found|links to target "(?<name2>[^":]+)::[^"]+" but the target was not found'
  in_cmake: true
  sought: cmake
  says: "the project links to {name}, which CMake did not find"
  samples:
    - finds: [error dependency zstd]
      log: |
        CMake Error at /opt/llvm/LLVMExports.cmake:62 (set_target_properties):
          The link interface of target "LLVMSupport" contains:

            zstd::libzstd_shared

          but the target was not found.  Possible reasons include:

- pattern: 'The dependency target "(?<name>[^"]+)" of target "(?<target>[^"]+)" does not exist'
  in_cmake: true
  says: "{target} depends on {name}, which neither the project nor an installed package defines"
  fix: "use a package that exports that target, or define it: LLVM exports its test tools only if built with LLVM_INSTALL_UTILS"
  samples:
    - finds: [error dependency FileCheck]
      log: |
        CMake Error at /opt/llvm/AddLLVM.cmake:1900 (add_dependencies):
          The dependency target "FileCheck" of target "check-acme" does not exist.

- pattern: ' (?<name>[A-Za-z_][\w.+-]*)(?: \(ADVANCED\))? +(?:linked by target|used as include directory)'
  in_cmake: true
  repeats: true
  says: "the project uses {name}, which CMake did not find"
  fix: "install it, or set {name} to its path"
  samples:
    - finds: [error dependency GMP_LIBRARY, error dependency ISL_INCLUDE_DIR]
      log: |
        CMake Error: The following variables are used in this project, but they are set to NOTFOUND.
        Please set them or make sure they are set and tested correctly in the CMake files:
        GMP_LIBRARY
            linked by target "acme" in directory /src
            linked by target "acme-opt" in directory /src
        ISL_INCLUDE_DIR (ADVANCED)
           used as include directory in directory /src

- pattern: 'unable to find a build program corresponding to "(?<name>[^"]+)"|The CMAKE_\w+_COMPILER: (?:\S*/)?(?<name2>\S+) is not a full path|Could not find (?:the )?compiler (?:set|specified) in (?:the )?environment variable \w+: (?:\S*/)?(?<name4>\S+?)\.?(?: |$)'
  in_cmake: true
  sought: program
  samples:
    - finds: [error dependency Ninja]
      log: 'CMake Error: CMake was unable to find a build program corresponding to "Ninja".  CMAKE_MAKE_PROGRAM is not set.'
    - finds: [error dependency s390x-linux-gnu-g++]
      log: |
        CMake Error at CMakeLists.txt:2 (project):
          The CMAKE_CXX_COMPILER:

            s390x-linux-gnu-g++

          is not a full path and was not found in the PATH.

- pattern: 'No (?<name>CMAKE_(?<language>\w+)_COMPILER) could be found'
  in_cmake: true
  says: "CMake found no {language} compiler"
  fix: "install one, or set {name}"
  samples:
    - finds: [error dependency CMAKE_Fortran_COMPILER]
      log: |
        CMake Error at CMakeLists.txt:3 (enable_language):
          No CMAKE_Fortran_COMPILER could be found.

- pattern: 'CMake (?<wanted>[\d.]+) or higher is required\. You are running version (?<found>\S+)'
  in_cmake: true
  name: CMake
  says: "the project needs CMake {wanted} or later"
  instead: "version {found}"
  fix: install a newer CMake
  samples:
    - finds: [error dependency CMake]
      log: |
        CMake Error at CMakeLists.txt:1 (cmake_minimum_required):
          CMake 3.28 or higher is required.  You are running version 3.25.1

- pattern: 'include could not find (?:requested|load) file: (?<name>\S+)'
  in_cmake: true
  says: "CMake did not find the module {name}"
  fix: add its folder to CMAKE_MODULE_PATH; LLVM's are in LLVM_CMAKE_DIR and MLIR_CMAKE_DIR
  samples:
    - finds: [error dependency AddMLIR]
      log: |
        CMake Error at CMakeLists.txt:8 (include):
          include could not find requested file:

            AddMLIR

- pattern: "The following required packages were not found: - (?<name>[\\w.+-]+)|None of the required '(?<name2>[\\w.+-]+)"
  in_cmake: true
  sought: pkg-config
  samples:
    - finds: [error dependency libffi]
      log: |
        CMake Error at /usr/share/cmake/Modules/FindPkgConfig.cmake:619 (message):
          The following required packages were not found:

           - libffi>=3.4

- pattern: "Host compiler does not support '-fuse-ld=(?<name>[\\w.+-]+)'"
  in_cmake: true
  says: "the compiler cannot link with {name}"
  fix: install that linker, or configure without LLVM_USE_LINKER and LLVM_ENABLE_LLD
  samples:
    - finds: [error dependency mold]
      log: |
        CMake Error at cmake/HandleLLVMOptions.cmake:320 (message):
          Host compiler does not support '-fuse-ld=mold'

- pattern: 'Host (?<name>[\w +]+?) version must be at least (?<wanted>[\d.]*\d), your version is (?<found>[\d.]*\d)'
  in_cmake: true
  says: "the project needs {name} {wanted} or later"
  instead: "version {found}"
  fix: install a newer compiler, and name it in CMAKE_C_COMPILER and CMAKE_CXX_COMPILER
  samples:
    - finds: [error dependency GCC]
      log: |
        CMake Error at cmake/CheckCompilerVersion.cmake:37 (message):
          Host GCC version must be at least 7.4, your version is 4.8.5.

- pattern: 'Unknown CMake command "(?<command>(?<name>pybind11|nanobind|protobuf|swig|cuda|qt\d?|[Pp]ython\d?|gtest|BISON|FLEX|bison|flex)_\w+|add_(?<name2>mlir|llvm|clang|circt)_\w+|(?<name3>mlir|llvm)_\w+)"'
  in_cmake: true
  sought: cmake
  says: "CMake does not know {command}, so it has not loaded {name}'s package or modules"
  samples:
    - finds: [error dependency protobuf]
      log: |
        CMake Error at lib/CMakeLists.txt:4 (protobuf_generate_cpp):
          Unknown CMake command "protobuf_generate_cpp".
    - finds: [error dependency mlir]
      log: |
        CMake Error at lib/CMakeLists.txt:1 (add_mlir_library):
          Unknown CMake command "add_mlir_library".

- pattern: 'The source directory (?<path>(?:\S*/)?(?<name>[^\s/]+)) does not contain a CMakeLists\.txt file'
  in_cmake: true
  says: "{path} has no CMakeLists.txt, as when a submodule is not checked out"
  fix: if it is a submodule, run `git submodule update --init --recursive`
  samples:
    - finds: [error dependency json]
      log: |
        CMake Error at CMakeLists.txt:9 (add_subdirectory):
          The source directory

            /src/external/json

          does not contain a CMakeLists.txt file.

- pattern: '^A required package was not found'
  in_cmake: true
  means: blames-neighbour
  samples:
    - finds: [note dependency CURL, error dependency isl]
      log: |
        -- Could NOT find CURL (missing: CURL_LIBRARY)
        -- Checking for module 'isl'
        --   No package 'isl' found
        CMake Error at /usr/share/cmake/Modules/FindPkgConfig.cmake:607 (message):
          A required package was not found

- pattern: '^(?<name>\w+):(?:FILE)?PATH=\w+-NOTFOUND$'
  means: harmless
  says: "CMake's cache has {name} as not found"
  samples:
    - { finds: [note dependency DOT_EXE], log: "DOT_EXE:FILEPATH=DOT_EXE-NOTFOUND" }
