// Replaces every clock with a counter. A wait until some time on such a clock
// still lasts as long as the program meant it to.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "shake.h"

// The C library's function. It is looked up only once, because `dlsym` takes a
// lock that is held while a plugin's constructors run.
#define NEXT(function)                                                         \
  __extension__({                                                              \
    static __typeof__(function) *found;                                        \
    if (!found)                                                                \
      found = dlsym(RTLD_NEXT, #function);                                     \
    found;                                                                     \
  })

static const long long SECOND = 1000000000;
// In seconds. Dates start here or later, and the other clocks stay far below,
// so a deadline shows which kind of clock it was read from.
static const long long FIRST_DATE = 1000000000;

// In nanoseconds.
static _Atomic long long elapsed;
// Of the latest reading.
static _Atomic enum Variance variance;
// What a varied clock has gained by running faster.
static _Atomic long long lead;

static int is_date(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
         clock == CLOCK_TAI;
}

static clockid_t clock_of(const struct timespec *time) {
  return time->tv_sec >= FIRST_DATE ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

static long long start_of(clockid_t clock) {
  if (variance == VARIED)
    return lead + (is_date(clock) ? 1234567891987654321 : 7891987654321);
  long long steady = (is_date(clock) ? FIRST_DATE : 1000) * SECOND;
  // Enough for another seed, and too little to reach a time limit.
  return variance == NUDGED ? steady + SECOND + lead : steady;
}

// Every reading is a little later, so a loop that waits for a deadline ends.
static long long read_clock(clockid_t clock) {
  variance = variance_of_reading('c');
  if (variance != STEADY)
    lead += 36000111;
  return start_of(clock) + (elapsed += 1000000);
}

static struct timespec timespec_of(long long nanoseconds) {
  return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  *now = timespec_of(read_clock(clock));
  return 0;
}

int gettimeofday(struct timeval *now, void *zone) {
  (void)zone;
  long long time = read_clock(CLOCK_REALTIME) / 1000;
  *now = (struct timeval){time / 1000000, time % 1000000};
  return 0;
}

time_t time(time_t *out) {
  time_t now = read_clock(CLOCK_REALTIME) / SECOND;
  return out ? *out = now : now;
}

clock_t clock(void) { return read_clock(CLOCK_REALTIME) / 1000 % 1000000000; }

// What `elapsed` is at `time`. A time that stands for "never" must not
// overflow.
static long long elapsed_at(const struct timespec *time) {
  long long seconds = time->tv_sec < 0 ? 0 : time->tv_sec;
  if (seconds > 2 * FIRST_DATE)
    seconds = 2 * FIRST_DATE;
  return seconds * SECOND + time->tv_nsec - start_of(clock_of(time));
}

struct timespec real_deadline(clockid_t clock,
                              const struct timespec *deadline) {
  struct timespec now = {0, 0};
  NEXT(clock_gettime)(clock, &now);
  long long left = elapsed_at(deadline) - elapsed;
  return timespec_of(now.tv_sec * SECOND + now.tv_nsec + (left > 0 ? left : 0));
}

void advance_clock_to(const struct timespec *deadline) {
  long long then = elapsed_at(deadline), now = elapsed;
  while (now < then && !atomic_compare_exchange_weak(&elapsed, &now, then))
    continue;
}

static int after_wait(int error, const struct timespec *deadline) {
  if (error == ETIMEDOUT)
    advance_clock_to(deadline);
  return error;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                    struct timespec *left) {
  if (!(flags & TIMER_ABSTIME))
    return NEXT(clock_nanosleep)(clock, flags, time, left);
  struct timespec real = real_deadline(clock, time);
  int error = NEXT(clock_nanosleep)(clock, flags, &real, left);
  if (!error)
    advance_clock_to(time);
  return error;
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           clockid_t clock, const struct timespec *deadline) {
  struct timespec real = real_deadline(clock, deadline);
  return after_wait(
      NEXT(pthread_cond_clockwait)(condition, mutex, clock, &real), deadline);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline) {
  // Where glibc has two versions, `dlsym` may give the older, which lays out
  // `condition` differently.
  static __typeof__(pthread_cond_timedwait) *next;
  if (!next)
    next = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
  if (!next)
    next = NEXT(pthread_cond_timedwait);
  struct timespec real = real_deadline(clock_of(deadline), deadline);
  return after_wait(next(condition, mutex, &real), deadline);
}

int sem_clockwait(sem_t *semaphore, clockid_t clock,
                  const struct timespec *deadline) {
  struct timespec real = real_deadline(clock, deadline);
  int result = NEXT(sem_clockwait)(semaphore, clock, &real);
  if (result)
    after_wait(errno, deadline);
  return result;
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  struct timespec real = real_deadline(CLOCK_REALTIME, deadline);
  int result = NEXT(sem_timedwait)(semaphore, &real);
  if (result)
    after_wait(errno, deadline);
  return result;
}
