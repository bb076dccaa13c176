// Holds the processor count and random bytes still, unless one of them is what
// the run varies.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shake.h"

// The setting is read on first use, because other libraries' constructors may
// run, and allocate, before this one's.
int varies(char letter) {
  static char varied;
  if (!varied) {
    const char *setting = getenv("SAMEBITS_SHAKE");
    varied = setting ? *setting : 0;
  }
  return varied == letter;
}

// AddressSanitizer would refuse to start after a preloaded library.
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

int get_nprocs(void) { return varies('t') ? 8 : 1; }

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
  (void)process;
  CPU_ZERO_S(size, set);
  for (int cpu = 0; cpu < get_nprocs(); cpu++)
    CPU_SET_S(cpu, size, set);
  return 0;
}

long sysconf(int name) {
  if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF)
    return get_nprocs();
  long (*next)(int) = dlsym(RTLD_NEXT, "sysconf");
  return next(name);
}

// Every run gets the same sequence of bytes. They still differ from call to
// call, or a search for an unused random name would never end.
ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
  (void)flags;
  static unsigned long long given;
  unsigned long long at = __atomic_fetch_add(&given, size, __ATOMIC_RELAXED);
  at += variance_of_reading('r') != STEADY ? 1ULL << 40 : 1;
  for (size_t i = 0; i < size; i++) {
    unsigned long long bits = (at + i) * 0x9e3779b97f4a7c15;
    ((unsigned char *)buffer)[i] =
        (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 56;
  }
  return size;
}

int getentropy(void *buffer, size_t size) {
  getrandom(buffer, size, 0);
  return 0;
}

// Some libraries get their random bytes, or wait, through `syscall`.
long syscall(long number, ...) {
  static long (*next)(long, ...);
  if (!next)
    next = dlsym(RTLD_NEXT, "syscall");
  long word[6];
  va_list words;
  va_start(words, number);
  for (int i = 0; i < 6; i++)
    word[i] = va_arg(words, long);
  va_end(words);
  if (number == SYS_getrandom)
    return getrandom((void *)word[0], word[1], 0);
  if (number == SYS_futex && (word[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
      word[3]) {
    const struct timespec *deadline = (void *)word[3];
    struct timespec real = real_deadline(
        word[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
        deadline);
    long result =
        next(number, word[0], word[1], word[2], &real, word[4], word[5]);
    if (result < 0 && errno == ETIMEDOUT)
      advance_clock_to(deadline);
    return result;
  }
  return next(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
