// Late starts: points in the tool's own code from which a step can go on. The
// tool runs until it first touches its arguments or its environment, which are
// out of reach for that. ../rehearsal.rs proves that it did nothing else.

#pragma once

#include <stdbool.h>
#include <ucontext.h>

#include "memory.h"
#include "process.h"

enum { MOST_LATE_STARTS = 16 };

// The tool has the number of its arguments in hand from the start, so a late
// start is for one number.
struct late_start {
  int argc;
  ucontext_t context;
  struct image image;
};

struct rehearsal {
  struct late_start *start;
  // Where the tool is parked, and where the caller's state is kept meanwhile.
  ucontext_t *parked, *serving;
  // The list of arguments and variables. It begins at a page.
  char **words;
  const struct signals *signals;
};

// Runs the tool up to that point, and keeps its registers in `start`. The
// caller has to save the memory. Returns false if it has changed a signal's
// handling.
bool rehearse(struct rehearsal rehearsal);
