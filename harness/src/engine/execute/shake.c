// Preloaded by --shake. It holds the clock, the processor count and random
// bytes still, and varies the one thing that the letter in SAMEBITS_SHAKE
// names: h for the heap layout, m for memory contents, c for the clock, t for
// the thread count, or r for random bytes.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static char varied;

// The setting is read on first use, because other libraries' constructors may
// run, and allocate, before this one's.
static int varies(char letter) {
  if (!varied) {
    const char *setting = getenv("SAMEBITS_SHAKE");
    varied = setting ? *setting : 0;
  }
  return varied == letter;
}

__attribute__((constructor)) static void start(void) {
  // A host program that the tool starts could not load this library.
  unsetenv("LD_PRELOAD");
  if (!varies('h'))
    return;
  const char *setting = getenv("SAMEBITS_LAYOUT");
  int layout = setting ? atoi(setting) : 0;
  // Leaves holes of many sizes, which later allocations fill out of order.
  void *volatile blocks[512];
  for (int i = 0; i < 512; i++)
    blocks[i] = malloc(24 + 16 * (i / 2 % (32 + 3 * layout)));
  for (int i = 0; i < 512; i += 2)
    free(blocks[i * (77 + 58 * layout) % 512]);
}

// Fresh and freed memory is filled here, because MALLOC_PERTURB_ would miss
// every block that passes through glibc's tcache.
void *malloc(size_t size) {
  static void *(*next)(size_t);
  if (!next)
    next = dlsym(RTLD_NEXT, "malloc");
  void *block = next(size);
  return block && varies('m') ? memset(block, 0x5a, size) : block;
}

void free(void *block) {
  static void (*next)(void *);
  if (!next)
    next = dlsym(RTLD_NEXT, "free");
  if (block && varies('m'))
    memset(block, 0xa5, malloc_usable_size(block));
  next(block);
}

// Every reading is a little later, so a loop that waits for a deadline ends.
static long long nanoseconds(void) {
  static long long readings;
  long long reading = __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED);
  if (varies('c'))
    return 1234567891987654321 + reading * 37000111;
  return 1000000000000000000 + reading * 1000000;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  (void)clock;
  long long time = nanoseconds();
  *now = (struct timespec){time / 1000000000, time % 1000000000};
  return 0;
}

int gettimeofday(struct timeval *now, void *zone) {
  (void)zone;
  long long time = nanoseconds() / 1000;
  *now = (struct timeval){time / 1000000, time % 1000000};
  return 0;
}

time_t time(time_t *out) {
  time_t now = nanoseconds() / 1000000000;
  return out ? *out = now : now;
}

clock_t clock(void) { return nanoseconds() / 1000 % 1000000000; }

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
  for (size_t i = 0; i < size; i++) {
    unsigned long long bits =
        (at + i + (varies('r') ? 1ULL << 40 : 1)) * 0x9e3779b97f4a7c15;
    ((unsigned char *)buffer)[i] =
        (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 56;
  }
  return size;
}

int getentropy(void *buffer, size_t size) {
  getrandom(buffer, size, 0);
  return 0;
}

// Some libraries get their random bytes through `syscall`.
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
  return next(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
