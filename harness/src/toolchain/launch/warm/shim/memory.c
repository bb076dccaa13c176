// Saves a process's writable memory to a file, and restores it from there. The
// copying is done by system calls, which QEMU runs at the host's speed.

#define _GNU_SOURCE
#include "memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A multiple of every page size.
enum { CHUNK = 1 << 16 };
// A mapping up to this size is copied even where it is all zero. That covers a
// native stack, which could no longer grow if it were mapped afresh.
static const uintptr_t COPIED_WHOLE = 1 << 20;
static const uintptr_t MOST_WRITABLE = 256 << 20;

static uintptr_t lesser(uintptr_t a, uintptr_t b) { return a < b ? a : b; }

// Reads a hexadecimal number, and skips the character after it.
static uintptr_t address(const char **text) {
  uintptr_t value = 0;
  for (char digit; (digit = *(*text)++) >= '0';)
    value = value << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10);
  return value;
}

// Fills `into` with the process's mappings, by rising address. Returns their
// number, or 0 if there are too many to hold.
static size_t list_mappings(struct memory *memory, struct mapping *into) {
  int file = open("/proc/self/maps", O_RDONLY);
  size_t length = 0, room = sizeof memory->listing - 1, count = 0;
  ssize_t got;
  while ((got = read(file, memory->listing + length, room - length)) > 0)
    length += got;
  close(file);
  if (got < 0 || length == room)
    return 0;
  const char *end = memory->listing + length, *line_end;
  for (const char *text = memory->listing;
       (line_end = memchr(text, '\n', end - text)); text = line_end + 1) {
    if (count == MOST_MAPPINGS)
      return 0;
    struct mapping *mapping = &into[count++];
    mapping->low = address(&text);
    mapping->high = address(&text);
    mapping->protection = (text[0] == 'r' ? PROT_READ : 0) |
                          (text[1] == 'w' ? PROT_WRITE : 0) |
                          (text[2] == 'x' ? PROT_EXEC : 0);
    mapping->is_shared = text[3] == 's';
  }
  return count;
}

static bool is_zero(uintptr_t low, uintptr_t high) {
  for (const uint64_t *word = (void *)low; (uintptr_t)word < high; word += 4)
    if (word[0] | word[1] | word[2] | word[3])
      return false;
  return true;
}

static uintptr_t whole_pages(uintptr_t address) {
  uintptr_t page = getpagesize();
  return (address + page - 1) & -page;
}

static bool add_piece(struct image *image, struct piece piece) {
  if (image->piece_count == MOST_PIECES)
    return false;
  image->pieces[image->piece_count++] = piece;
  return true;
}

// Splits a mapping into pieces that are all zero and pieces that are not.
static bool divide(struct image *image, const struct mapping *mapping) {
  for (uintptr_t low = mapping->low; low < mapping->high; low += CHUNK) {
    uintptr_t high = lesser(low + CHUNK, mapping->high);
    bool zero =
        mapping->high - mapping->low > COPIED_WHOLE && is_zero(low, high);
    if (low > mapping->low &&
        image->pieces[image->piece_count - 1].is_zero == zero)
      image->pieces[image->piece_count - 1].high = high;
    else if (!add_piece(image,
                        (struct piece){low, high, mapping->protection, zero}))
      return false;
  }
  return true;
}

// Lists the pieces of the surveyed mappings. Returns null, or a problem.
static const char *divide_all(struct memory *memory, struct image *image) {
  image->heap_end = syscall(SYS_brk, 0);
  image->piece_count = 0;
  uintptr_t own = (uintptr_t)memory, writable = 0;
  for (size_t i = 0; i < memory->mapping_count; i++) {
    const struct mapping *mapping = &memory->mappings[i];
    bool is_own = mapping->low <= own && own < mapping->high;
    if (is_own || !(mapping->protection & PROT_WRITE))
      continue;
    if (mapping->is_shared)
      return "a library maps shared memory as it loads";
    writable += mapping->high - mapping->low;
    if (writable > MOST_WRITABLE || !divide(image, mapping))
      return "it has over 256 MB of writable memory before it starts";
  }
  return NULL;
}

const char *survey_memory(struct memory *memory) {
  memory->mapping_count = list_mappings(memory, memory->mappings);
  if (!memory->mapping_count)
    return "its mappings cannot be listed";
  return divide_all(memory, &memory->first);
}

static bool save_image(struct memory *memory, struct image *image) {
  image->offset = memory->copy_size;
  for (size_t i = 0; i < image->piece_count; i++) {
    const struct piece *piece = &image->pieces[i];
    ssize_t size = piece->is_zero ? 0 : piece->high - piece->low;
    if (pwrite(memory->copy, (void *)piece->low, size, memory->copy_size) !=
        size)
      return false;
    memory->copy_size += size;
  }
  return true;
}

bool save_first_image(struct memory *memory) {
  memory->copy_size = 0;
  return save_image(memory, &memory->first);
}

bool load_image(struct memory *memory, const struct image *image) {
  if ((uintptr_t)syscall(SYS_brk, image->heap_end) != image->heap_end)
    return false;
  off_t offset = image->offset;
  for (size_t i = 0; i < image->piece_count; i++) {
    const struct piece *piece = &image->pieces[i];
    void *start = (void *)piece->low;
    ssize_t size = piece->high - piece->low;
    if (piece->is_zero) {
      int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
      if (mmap(start, size, piece->protection, flags, -1, 0) != start)
        return false;
      continue;
    }
    if (pread(memory->copy, start, size, offset) != size)
      return false;
    offset += size;
  }
  return true;
}

enum on_new_mapping { UNMAP, FAIL };

// Compares the mappings with the surveyed ones, apart from the heap's growth.
// Returns false if one is gone, or has other permissions.
static bool check_mappings(struct memory *memory, enum on_new_mapping action) {
  size_t count = list_mappings(memory, memory->current);
  const struct mapping *old = memory->mappings;
  const struct mapping *old_end = old + memory->mapping_count;
  uintptr_t above_heap = whole_pages(memory->first.heap_end), missing = 0;
  for (size_t i = 0; i < memory->mapping_count; i++)
    missing += old[i].high - old[i].low;

  for (const struct mapping *now = memory->current; count--; now++) {
    for (uintptr_t low = now->low, high; low < now->high; low = high) {
      while (old < old_end && old->high <= low)
        old++;
      if (old < old_end && old->low <= low) {
        high = lesser(old->high, now->high);
        if (old->protection != now->protection ||
            old->is_shared != now->is_shared)
          return false;
        missing -= high - low;
        continue;
      }
      high = old < old_end ? lesser(old->low, now->high) : now->high;
      // Pages just above the heap stay mapped: older QEMU keeps those that
      // `brk` gave up, and clears them itself. They may be several mappings,
      // because what grew after a fork is one of its own.
      if (low == above_heap)
        above_heap = high;
      else if (action == FAIL || munmap((void *)low, high - low))
        return false;
    }
  }
  return !missing;
}

bool restore_mappings(struct memory *memory) {
  uintptr_t heap_end = memory->first.heap_end;
  return (uintptr_t)syscall(SYS_brk, heap_end) == heap_end &&
         check_mappings(memory, UNMAP);
}

bool save_later_image(struct memory *memory, struct image *image) {
  if (!check_mappings(memory, FAIL) || divide_all(memory, image))
    return false;
  struct piece growth = {whole_pages(memory->first.heap_end),
                         whole_pages(image->heap_end), PROT_READ | PROT_WRITE,
                         false};
  return growth.low <= growth.high &&
         growth.high - growth.low <= MOST_WRITABLE &&
         add_piece(image, growth) && save_image(memory, image);
}
