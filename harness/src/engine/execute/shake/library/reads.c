// Lets `samebits why` find which reading of the clock or of random bytes
// matters. SAMEBITS_READINGS is a letter and a number N. The first N readings
// are not varied. After `v` the others are varied as usual, and after `n` only
// nudged. After `s`, the Nth prints its stack and aborts.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "shake.h"

enum { DEEPEST_STACK = 32 };

// In the form of LLVM's stack dump, which samebits symbolizes.
static void abort_with_stack(void) {
  void *stack[DEEPEST_STACK];
  int depth = backtrace(stack, DEEPEST_STACK);
  for (int i = 0; i < depth; i++) {
    Dl_info symbol;
    struct link_map *module;
    if (dladdr1(stack[i], &symbol, (void **)&module, RTLD_DL_LINKMAP))
      dprintf(2, "\n#%d %p (%s+0x%lx)\n", i, stack[i], symbol.dli_fname,
              (unsigned long)stack[i] - module->l_addr);
  }
  signal(SIGABRT, SIG_DFL);
  abort();
}

enum Variance variance_of_reading(char letter) {
  static _Atomic long readings;
  if (!varies(letter))
    return STEADY;
  const char *setting = getenv("SAMEBITS_READINGS");
  if (!setting || !*setting)
    return VARIED;
  long reading = ++readings, steady = atol(setting + 1);
  if (*setting == 's' && reading == steady)
    abort_with_stack();
  if (reading <= steady)
    return STEADY;
  return *setting == 'n' ? NUDGED : VARIED;
}
