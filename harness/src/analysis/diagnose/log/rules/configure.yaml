# pkg-config, Meson and Autoconf.

- pattern: "Requested '(?<name>[\\w.+-]+) ?(?<wanted>[<>=][^']*)' but version of .* is (?<found>\\S+)|Package '(?<name2>[^']+)' has version '(?<found2>[^']+)', required version is '(?<wanted2>[^']+)'"
  means: may-have-stopped
  sought: pkg-config
  says: "pkg-config found {name}, but not {wanted}"
  instead: "version {found}"
  samples:
    - { finds: [error dependency zlib], log: "Requested 'zlib >= 1.3' but version of zlib is 1.2.13" }

- pattern: "No package '(?<name>[^']+)' found|Package '(?<name2>[^']+)',(?: required by '[^']+',)? not found|Package '?(?<name3>[^\\s']+)'? was not found in the pkg-config|Package '(?<name4>[^']+)' not found"
  means: may-have-stopped
  sought: pkg-config
  samples:
    - { finds: [error dependency libffi], log: "Package libffi was not found in the pkg-config search path." }
    - { finds: [note dependency isl], log: "--   Package 'isl', required by 'virtual:world', not found" }

- pattern: 'ERROR: .*[Pp]kg-config (?:binary )?for machine .*not found'
  name: pkg-config
  sought: program
  samples:
    - finds: [error dependency pkg-config]
      log: "meson.build:3:0: ERROR: Dependency lookup for isl with method 'pkgconfig' failed: Pkg-config binary for machine 1 not found. Giving up."

- pattern: "ERROR: (?:Dependency (?:lookup for )?[\"']?(?<name>[\\w.+-]+)[\"']? (?:not found|with method|is required)|Invalid version(?: of dependency)?, need '(?<name2>[^']+)' \\[(?<wanted>.*)\\] found '(?<found>[^']+)')"
  sought: pkg-config
  says: "Meson did not find the dependency {name}[ {wanted}]"
  instead: "[version {found}]"
  samples:
    - finds: [error dependency isl]
      log: |
        Run-time dependency isl found: NO (tried pkgconfig and cmake)
        meson.build:2:0: ERROR: Dependency "isl" not found, tried pkgconfig and cmake

- pattern: "ERROR: (?:Program(?:\\(s\\))? \\[?'(?<name>[^']+)'.* not found|Unknown compiler\\(s\\): \\[\\['(?<name2>[^']+)'|Could not detect (?<name3>Ninja))"
  sought: program
  samples:
    - { finds: [error dependency lit], log: "meson.build:7:0: ERROR: Program 'lit' not found or not executable" }

- pattern: "ERROR: \\S+ (?:shared or static |static )?(?:library|header) '(?<name>[^']+)' not (?:found|usable)|ERROR: (?:<.*>|\\S*python\\S*) is missing modules: (?<name2>[\\w.]+)"
  says: "Meson did not find {name}"
  samples:
    - { finds: [error dependency gmp], log: "meson.build:4:0: ERROR: C++ shared or static library 'gmp' not found" }

- pattern: '^(?:(?:Run-time d|Build-time d|D)ependency|Program|Library) (?<name>\S+) .*found: NO(?: found (?<found>\S+) but need)?'
  means: harmless
  says: "Meson did not find {name}"
  instead: "[version {found}]"
  samples:
    - { finds: [note dependency doxygen], log: "Program doxygen found: NO" }

- pattern: '^configure: error: Package requirements \((?<name>[\w.+-]+)'
  sought: pkg-config
  samples:
    - { finds: [error dependency libffi], log: "configure: error: Package requirements (libffi >= 3.0) were not met:" }
