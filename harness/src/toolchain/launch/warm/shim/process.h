// What a step can change in a process, apart from its memory.

#pragma once

#include <signal.h>
#include <stdbool.h>

struct signals {
  struct sigaction actions[NSIG];
  stack_t stack;
};

// Both leave out the server's own descriptors, and return the number of the
// others, or -1 if /proc cannot list them.
int count_descriptors(void);
int close_descriptors(void);

// The count includes QEMU's own threads.
int count_threads(void);

bool has_children(void);

// Notes which signals are ignored or handled, for `restore_signals`.
void save_signals(struct signals *signals);

// Also stops timers. Returns false if a signal is pending, which the next step
// would receive.
bool restore_signals(const struct signals *signals);
