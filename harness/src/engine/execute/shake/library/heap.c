// A heap that can be laid out as its own mirror image.
//
// A block lives in a slot, which is chosen by its offset from a fixed origin.
// Usually offsets count upwards from there. When the layout is varied, the same
// offsets count downwards, so every two blocks change places, whatever their
// sizes and whatever was freed before.
//
// It takes no lock, so a fork cannot leave one held.

#define _GNU_SOURCE
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "shake.h"

// Neither Linux nor QEMU puts anything within ROOM of ORIGIN by itself.
#if UINTPTR_MAX > UINT32_MAX
#define ORIGIN ((uintptr_t)1 << 37)
#define ROOM ((size_t)1 << 36)
#else
#define ORIGIN ((uintptr_t)0x28000000)
#define ROOM ((size_t)1 << 28)
#endif

enum {
  LARGEST_PAGE = 64 << 10,
  // Slots up to LARGEST_SHARED are cut from slabs. Others are mapped singly.
  SLAB = 1 << 20,
  LARGEST_SHARED = 128 << 10,
  SMALLEST_RETURNED = 1 << 20,
  SIZE_CLASSES = 160,
};

// Directly before each block.
struct header {
  uint64_t usable_size;
  // From the start of the slot to the block. 0 once the block is freed.
  uint32_t distance;
  uint32_t size_class;
};

static int is_mirrored;
// Unused bytes at the start of each mapping.
static size_t skew;
// The offset at which the mappings end.
static _Atomic size_t mapped;
// The offset of the newest slab, plus how much of it is used.
static _Atomic size_t slab_position;
// For each size class, the first free slot's offset in units of
// USUAL_ALIGNMENT. The upper half counts changes, so that a thread notices if
// others took that slot and put it back.
static _Atomic uint64_t free_slots[SIZE_CLASSES];

void heap_choose_layout(void) {
  if (!varies('h'))
    return;
  const char *setting = getenv("SAMEBITS_LAYOUT");
  unsigned layout = setting ? atoi(setting) : 0;
  is_mirrored = layout % 2 == 0;
  // A mirror alone inverts an address's bits, which cancels out in a hash that
  // combines them with XOR, as LLVM's does.
  skew = (layout + 1) * 0x9e50 % LARGEST_PAGE;
}

static size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) & -unit;
}

static char *address_of(size_t offset, size_t size) {
  return (char *)(is_mirrored ? ORIGIN - offset - size : ORIGIN + offset);
}

static size_t offset_of(void *address, size_t size) {
  uintptr_t at = (uintptr_t)address;
  return is_mirrored ? ORIGIN - at - size : at - ORIGIN;
}

// Sizes go up in steps of 16 bytes to 128, and then in four steps for each
// doubling.
static size_t slot_size(unsigned size_class) {
  if (size_class < 4)
    return size_class * 16;
  return (size_t)(4 + size_class % 4) << (size_class / 4 + 3);
}

static unsigned size_class_of(size_t size) {
  if (size <= 64)
    return (size + 15) / 16;
  unsigned shift = 61 - __builtin_clzll(size - 1);
  return (shift - 4) * 4 + ((size - 1) >> shift) + 1;
}

// Maps room for `size` bytes after the skew, at an offset that is a multiple of
// SLAB. Returns that offset, or 0. The first SLAB stays unused, so that no slot
// has the offset 0.
static size_t map_more(size_t size) {
  size = round_up(size + LARGEST_PAGE, SLAB);
  size_t before = mapped, offset;
  do {
    offset = before ? before : SLAB;
    if (size > ROOM - offset)
      return 0;
  } while (!atomic_compare_exchange_weak(&mapped, &before, offset + size));

  int error = errno;
  char *wanted = address_of(offset, size);
  char *given = mmap(wanted, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (given == wanted)
    return offset;
  if (given != MAP_FAILED)
    munmap(given, size);
  size_t end = offset + size;
  atomic_compare_exchange_strong(&mapped, &end, before);
  errno = error;
  return 0;
}

// The offset of a slot that was never used, or 0.
static size_t new_slot(size_t size) {
  if (size > LARGEST_SHARED) {
    size_t offset = map_more(size);
    return offset ? offset + skew : 0;
  }
  size_t position = slab_position;
  while (position && position % SLAB + size <= SLAB - LARGEST_PAGE)
    if (atomic_compare_exchange_weak(&slab_position, &position,
                                     position + size))
      return position + skew;
  size_t slab = map_more(SLAB - LARGEST_PAGE);
  if (!slab)
    return 0;
  slab_position = slab + size;
  return slab + skew;
}

// Where a free slot names the next one.
static _Atomic uint32_t *link_in(size_t offset, unsigned size_class) {
  return (_Atomic uint32_t *)address_of(offset, slot_size(size_class));
}

static int replace_first(unsigned size_class, uint64_t *list, uint32_t first) {
  uint64_t changed = ((*list >> 32) + 1) << 32 | first;
  return atomic_compare_exchange_weak(&free_slots[size_class], list, changed);
}

// The offset of the slot that was freed last, or 0.
static size_t reused_slot(unsigned size_class) {
  uint64_t list = free_slots[size_class];
  while ((uint32_t)list) {
    size_t offset = (size_t)(uint32_t)list * USUAL_ALIGNMENT;
    if (replace_first(size_class, &list, *link_in(offset, size_class)))
      return offset;
  }
  return 0;
}

// What glibc gives, because a program may size its buffers by it.
static size_t usable_size_for(size_t size) {
  return size <= 24 ? 24 : round_up(size + 8, 16) - 8;
}

static struct header *header_of(void *block) {
  return (struct header *)block - 1;
}

void *heap_allocate(size_t size, size_t alignment) {
  if (size > ROOM || alignment > (size_t)1 << 30)
    return NULL;
  size_t usable_size = usable_size_for(size);
  size_t padding = alignment > USUAL_ALIGNMENT ? alignment : 0;
  unsigned size_class =
      size_class_of(sizeof(struct header) + padding + usable_size);
  size_t offset = reused_slot(size_class);
  if (!offset)
    offset = new_slot(slot_size(size_class));
  if (!offset)
    return NULL;

  char *slot = address_of(offset, slot_size(size_class));
  char *block = slot + sizeof(struct header);
  if (padding)
    block += padding - (uintptr_t)block % padding;
  *header_of(block) = (struct header){usable_size, block - slot, size_class};
  return block;
}

void heap_free(void *block) {
  struct header header = *header_of(block);
  // glibc, too, ends a program that frees a block twice.
  if (!header.distance)
    abort();
  header_of(block)->distance = 0;
  if (header.usable_size >= SMALLEST_RETURNED)
    heap_clear(block, header.usable_size);

  size_t offset =
      offset_of((char *)block - header.distance, slot_size(header.size_class));
  uint64_t list = free_slots[header.size_class];
  do
    atomic_store_explicit(link_in(offset, header.size_class), (uint32_t)list,
                          memory_order_relaxed);
  while (!replace_first(header.size_class, &list, offset / USUAL_ALIGNMENT));
}

int heap_resize(void *block, size_t size) {
  struct header *header = header_of(block);
  // The room after a padded block depends on the layout, which must not decide
  // what moves.
  if (size > ROOM || header->distance != sizeof *header)
    return 0;
  size_t usable_size = usable_size_for(size);
  if (size_class_of(sizeof *header + usable_size) != header->size_class)
    return 0;
  header->usable_size = usable_size;
  return 1;
}

int heap_owns(void *block) { return offset_of(block, 1) < mapped; }

size_t heap_usable_size(void *block) { return header_of(block)->usable_size; }

void heap_clear(void *start, size_t size) {
  if (size >= SMALLEST_RETURNED) {
    size_t head = -(uintptr_t)start % LARGEST_PAGE;
    size_t pages = (size - head) & -(size_t)LARGEST_PAGE;
    char *first_page = (char *)start + head;
    // QEMU may ignore `madvise`.
    if (mmap(first_page, pages, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
      memset(start, 0, head);
      memset(first_page + pages, 0, size - head - pages);
      return;
    }
  }
  memset(start, 0, size);
}
