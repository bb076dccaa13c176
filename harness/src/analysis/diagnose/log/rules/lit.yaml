# lit's own messages. Its results and its tests' output are read by ../lit.rs.

- pattern: '(?:fatal|error): (?:Did not find|Could not find|[Cc]ouldn.t find|[Uu]nable to find) \W?(?<name>\w[\w.+-]*)\W? (?:in (?<place>\S+)|program)'
  sought: program
  says: "lit stopped because it did not find {name}[ in {place}]"
  samples:
    - finds: [error dependency count]
      log: "llvm-lit: /opt/llvm/utils/lit/lit/llvm/subst.py:126: fatal: Did not find count in /opt/llvm/bin"

- pattern: '(?:note|warning): Did not find (?<name>\S+) in (?<place>\S+)'
  means: harmless
  sought: program
  says: "lit did not find {name} in {place}; only tests that call it are affected"
  samples:
    - finds: [note dependency acme-sim]
      log: "lit: /opt/lit/llvm/subst.py:133: note: Did not find acme-sim in /b/bin:/usr/bin"

- pattern: '[Rr]equires the Python psutil module'
  name: psutil
  sought: python
  says: "lit needs the Python module psutil for a time limit on each test"
  samples:
    - finds: [error dependency psutil]
      log: "lit: /opt/lit/LitConfig.py:120: fatal: Setting a timeout per test not supported. Requires the Python psutil module but it could not be found."

- pattern: 'fatal: Could not run process \[.(?:\S*/)?(?<name>[\w.+-]+)'
  sought: program
  says: "lit's configuration could not run {name}"
  samples:
    - finds: [error dependency llvm-config]
      log: "lit: /opt/lit/llvm/config.py:311: fatal: Could not run process ['/b/bin/llvm-config', '--assertion-mode']"

- pattern: 'error: did not discover any tests'
  kind: configuration
  name: lit
  says: lit found no tests
  fix: give lit the build folder that holds lit.site.cfg.py, and check `config.suffixes`
  samples:
    - finds: [error configuration lit]
      log: |
        lit: /opt/lit/discovery.py:137: warning: unable to find test suite for 'test'
        lit: /opt/lit/discovery.py:276: warning: input 'test' contained no tests
        error: did not discover any tests for provided path(s)

- pattern: 'warning: (?:unable to find test suite for|input|test suite) (?<suite>.+?)(?: contained no tests)|warning: unable to find test suite for (?<suite2>.+)'
  means: switched-off
  kind: configuration
  name: lit
  says: "lit ran nothing from {suite}"
  fix: give lit the build folder that holds lit.site.cfg.py, and check `config.suffixes`
  samples:
    - finds: [warning configuration lit]
      log: "lit: /opt/lit/discovery.py:250: warning: test suite 'Acme-Unit' contained no tests"

# The traceback that follows decides whether a module was missing.
- pattern: 'fatal: unable to (?:parse|load) config file'
  means: command-failed
  samples:
    - finds: [error dependency yaml]
      log: |
        lit: /opt/lit/TestingConfig.py:152: fatal: unable to parse config file '/src/test/lit.cfg.py', traceback: Traceback (most recent call last):
          File "/src/test/lit.cfg.py", line 3, in <module>
            import yaml
        ModuleNotFoundError: No module named 'yaml'

- pattern: 'LLVM_EXTERNAL_LIT set to (?<path>\S+?),? but the path does not exist'
  in_cmake: true
  name: lit
  sought: program
  says: "LLVM_EXTERNAL_LIT is {path}, which does not exist, so no test will run"
  samples:
    - finds: [warning dependency lit]
      log: |
        CMake Warning at /opt/llvm/lib/cmake/llvm/AddLLVM.cmake:1800 (message):
          LLVM_EXTERNAL_LIT set to /opt/llvm/bin/lit, but the path does not
          exist.
