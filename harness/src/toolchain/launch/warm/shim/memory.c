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

// Splits a mapping into pieces that are all zero and pieces that are not.
static bool divide(struct memory *memory, const struct mapping *mapping) {
  struct piece *last = NULL;
  for (uintptr_t low = mapping->low; low < mapping->high; low += CHUNK) {
    uintptr_t high = lesser(low + CHUNK, mapping->high);
    bool zero =
        mapping->high - mapping->low > COPIED_WHOLE && is_zero(low, high);
    if (last && last->is_zero == zero) {
      last->high = high;
      continue;
    }
    if (memory->piece_count == MOST_PIECES)
      return false;
    last = &memory->pieces[memory->piece_count++];
    *last = (struct piece){low, high, mapping->protection, zero};
  }
  return true;
}

const char *survey_memory(struct memory *memory) {
  memory->heap_end = syscall(SYS_brk, 0);
  memory->mapping_count = list_mappings(memory, memory->mappings);
  if (!memory->mapping_count)
    return "its mappings cannot be listed";
  uintptr_t own = (uintptr_t)memory, writable = 0;
  for (size_t i = 0; i < memory->mapping_count; i++) {
    const struct mapping *mapping = &memory->mappings[i];
    bool is_own = mapping->low <= own && own < mapping->high;
    if (is_own || !(mapping->protection & PROT_WRITE))
      continue;
    if (mapping->is_shared)
      return "a library maps shared memory as it loads";
    writable += mapping->high - mapping->low;
    if (writable > MOST_WRITABLE || !divide(memory, mapping))
      return "it has over 256 MB of writable memory before it starts";
  }
  return NULL;
}

static bool copy_pieces(struct memory *memory, bool is_saving) {
  off_t offset = 0;
  for (size_t i = 0; i < memory->piece_count; i++) {
    const struct piece *piece = &memory->pieces[i];
    void *start = (void *)piece->low;
    ssize_t size = piece->high - piece->low;
    if (piece->is_zero) {
      int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
      if (!is_saving &&
          mmap(start, size, piece->protection, flags, -1, 0) != start)
        return false;
      continue;
    }
    if ((is_saving ? pwrite(memory->copy, start, size, offset)
                   : pread(memory->copy, start, size, offset)) != size)
      return false;
    offset += size;
  }
  return true;
}

bool save_memory(struct memory *memory) { return copy_pieces(memory, true); }

// Unmaps whatever the step has mapped. Returns false if a surveyed mapping is
// gone, or has other permissions.
static bool restore_mappings(struct memory *memory) {
  size_t count = list_mappings(memory, memory->current);
  const struct mapping *old = memory->mappings;
  const struct mapping *old_end = old + memory->mapping_count;
  uintptr_t page = getpagesize(), missing = 0;
  uintptr_t above_heap = (memory->heap_end + page - 1) & -page;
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
      else if (munmap((void *)low, high - low))
        return false;
    }
  }
  return !missing;
}

bool restore_memory(struct memory *memory) {
  return (uintptr_t)syscall(SYS_brk, memory->heap_end) == memory->heap_end &&
         restore_mappings(memory) && copy_pieces(memory, false);
}
