// The C library's allocation functions, on the heap of heap.c. What that cannot
// serve goes to the next allocator, which also reports the errors.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shake.h"

enum { FRESH_PATTERN = 0x5a, FREED_PATTERN = 0xa5 };

static struct {
  void *(*malloc)(size_t);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  void *(*memalign)(size_t, size_t);
  void *(*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void **, size_t, size_t);
  size_t (*usable_size)(void *);
  void (*free)(void *);
} next;

static int uses_heap;

// Returns 0 to a call from within `dlsym`, which can do without the memory.
static int find_next(void) {
  static int has_begun;
  if (!has_begun) {
    has_begun = 1;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.memalign = dlsym(RTLD_NEXT, "memalign");
    next.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
    next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    next.usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
    next.free = dlsym(RTLD_NEXT, "free");
  }
  return next.free != NULL;
}

// Another allocator, such as a sanitizer's, has functions of its own that would
// be given blocks that it does not know. No allocator defines `labs`.
static int is_next_the_c_library(void) {
  Dl_info allocator, c_library;
  return dladdr(next.malloc, &allocator) &&
         dladdr(dlsym(RTLD_NEXT, "labs"), &c_library) &&
         allocator.dli_fbase == c_library.dli_fbase;
}

// Only `malloc` calls this, so a program that defines its own keeps its heap.
static void choose_heap(void) {
  static int has_chosen;
  // The loader allocates before there is an environment.
  if (has_chosen || !environ)
    return;
  has_chosen = 1;
  heap_choose_layout();
  uses_heap = is_next_the_c_library();
}

// The program's first allocation may not be a `malloc`.
__attribute__((constructor)) static void start(void) { free(malloc(1)); }

static void *from_heap(size_t size, size_t alignment) {
  int is_power_of_two = alignment && !(alignment & (alignment - 1));
  return uses_heap && is_power_of_two ? heap_allocate(size, alignment) : NULL;
}

static void *filled(void *block, size_t size) {
  return block && varies('m') ? memset(block, FRESH_PATTERN, size) : block;
}

void *malloc(size_t size) {
  if (!find_next())
    return NULL;
  choose_heap();
  void *block = from_heap(size, USUAL_ALIGNMENT);
  return filled(block ? block : next.malloc(size), size);
}

void *calloc(size_t count, size_t size) {
  size_t total;
  void *block = NULL;
  if (!__builtin_mul_overflow(count, size, &total))
    block = from_heap(total, USUAL_ALIGNMENT);
  if (!block)
    return find_next() ? next.calloc(count, size) : NULL;
  heap_clear(block, total);
  return block;
}

void *realloc(void *block, size_t size) {
  if (!block && uses_heap)
    return malloc(size);
  if (!heap_owns(block))
    return find_next() ? next.realloc(block, size) : NULL;
  if (!size) {
    free(block);
    return NULL;
  }
  size_t before = heap_usable_size(block);
  if (heap_resize(block, size)) {
    if (size > before)
      filled((char *)block + before, size - before);
    return block;
  }
  void *moved = malloc(size);
  if (moved) {
    memcpy(moved, block, size < before ? size : before);
    free(block);
  }
  return moved;
}

void *memalign(size_t alignment, size_t size) {
  void *block = from_heap(size, alignment);
  if (!block && find_next())
    block = next.memalign(alignment, size);
  return filled(block, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
  void *block = from_heap(size, alignment);
  if (!block && find_next())
    block = next.aligned_alloc(alignment, size);
  return filled(block, size);
}

int posix_memalign(void **out, size_t alignment, size_t size) {
  void *block = alignment >= sizeof block ? from_heap(size, alignment) : NULL;
  if (!block) {
    int error =
        find_next() ? next.posix_memalign(&block, alignment, size) : ENOMEM;
    if (error)
      return error;
  }
  *out = filled(block, size);
  return 0;
}

void *valloc(size_t size) { return memalign(getpagesize(), size); }

void *pvalloc(size_t size) {
  size_t page = getpagesize(), rounded = (size + page - 1) & -page;
  return memalign(page, rounded < size ? size : rounded);
}

size_t malloc_usable_size(void *block) {
  if (heap_owns(block))
    return heap_usable_size(block);
  return find_next() ? next.usable_size(block) : 0;
}

void free(void *block) {
  if (!block || !find_next())
    return;
  if (varies('m'))
    memset(block, FREED_PATTERN, malloc_usable_size(block));
  if (heap_owns(block))
    heap_free(block);
  else
    next.free(block);
}
