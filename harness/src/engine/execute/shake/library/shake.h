// What the files of the library that --shake preloads share.

#include <stddef.h>
#include <time.h>

#pragma GCC visibility push(hidden)

// Whether SAMEBITS_SHAKE names `letter` as the one thing to vary: h for the
// heap layout, m for memory contents, c for the clock, t for the thread count,
// or r for random bytes.
int varies(char letter);
// The same for one reading of the clock or of random bytes, which it counts.
enum Variance { STEADY, NUDGED, VARIED };
enum Variance variance_of_reading(char letter);

// The time on the system's `clock` that is as far off as the program takes
// `deadline` to be.
struct timespec real_deadline(clockid_t clock, const struct timespec *deadline);
// After a wait that lasted until `deadline`, the program expects it to be past.
void advance_clock_to(const struct timespec *deadline);

// Every block of the heap has at least this alignment.
enum { USUAL_ALIGNMENT = 16 };

void heap_choose_layout(void);
// NULL if the heap has no room. `alignment` is a power of two.
void *heap_allocate(size_t size, size_t alignment);
void heap_free(void *block);
// Returns 0 if the block has to move to get that size.
int heap_resize(void *block, size_t size);
int heap_owns(void *block);
size_t heap_usable_size(void *block);
// As `memset` with 0, but large ranges are given back to the system.
void heap_clear(void *start, size_t size);

#pragma GCC visibility pop
