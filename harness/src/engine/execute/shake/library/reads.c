// Lets `samebits why` find which reading of the clock or of random bytes
// matters. With SAMEBITS_READS=N, only the first N are varied. With
// SAMEBITS_STOP=1 as well, the last of those prints its stack and aborts.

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

int varies_reading(char letter) {
  static _Atomic long readings;
  if (!varies(letter))
    return 0;
  const char *limit = getenv("SAMEBITS_READS");
  if (!limit)
    return 1;
  long reading = ++readings;
  const char *stop = getenv("SAMEBITS_STOP");
  if (reading == atol(limit) && stop && *stop == '1')
    abort_with_stack();
  return reading <= atol(limit);
}
