// Checks and resets a process's descriptors, threads, children and signals.
// Nothing here may allocate, because the heap belongs to the tool.

#define _GNU_SOURCE
#include "process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "channel.h"

// Counts the numbered entries of a folder in /proc that `counts` accepts.
static int count_entries(const char *path, bool (*counts)(int entry, int own)) {
  int folder = open(path, O_RDONLY | O_DIRECTORY), count = 0;
  _Alignas(struct dirent64) char entries[4096];
  long length;
  while ((length = syscall(SYS_getdents64, folder, entries, sizeof entries)) >
         0) {
    for (long at = 0; at < length;) {
      const struct dirent64 *entry = (void *)(entries + at);
      count += entry->d_name[0] != '.' && counts(atoi(entry->d_name), folder);
      at += entry->d_reclen;
    }
  }
  close(folder);
  return length < 0 ? -1 : count;
}

// Whether a descriptor belongs to the tool. `listing` is the one through which
// /proc/self/fd is being read.
static bool is_tools(int descriptor, int listing) {
  return descriptor != listing && descriptor != CHANNEL &&
         descriptor != MEMORY_COPY;
}

int count_descriptors(void) { return count_entries("/proc/self/fd", is_tools); }

static bool close_if_tools(int descriptor, int listing) {
  return is_tools(descriptor, listing) && !close(descriptor);
}

int close_descriptors(void) {
  return count_entries("/proc/self/fd", close_if_tools);
}

static bool always(int entry, int listing) {
  (void)entry, (void)listing;
  return true;
}

int count_threads(void) { return count_entries("/proc/self/task", always); }

bool has_children(void) {
  siginfo_t child;
  return !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) ||
         errno != ECHILD;
}

void save_signals(struct signals *signals) {
  for (int number = 1; number < NSIG; number++)
    sigaction(number, NULL, &signals->actions[number]);
  sigaltstack(NULL, &signals->stack);
}

bool restore_signals(const struct signals *signals) {
  const struct itimerval stopped = {0};
  setitimer(ITIMER_REAL, &stopped, NULL);
  setitimer(ITIMER_VIRTUAL, &stopped, NULL);
  setitimer(ITIMER_PROF, &stopped, NULL);
  // This fails for some signals, but a tool cannot have changed those either.
  for (int number = 1; number < NSIG; number++)
    sigaction(number, &signals->actions[number], NULL);
  sigset_t pending;
  sigemptyset(&pending);
  return !sigaltstack(&signals->stack, NULL) && !sigpending(&pending) &&
         sigisemptyset(&pending);
}
