// Saves a process's writable memory, and puts it back.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { MOST_MAPPINGS = 4096, MOST_PIECES = 8192 };

struct mapping {
  uintptr_t low, high;
  int protection;
  bool is_shared;
};

// Part of a writable mapping. One that is all zero needs no copy.
struct piece {
  uintptr_t low, high;
  int protection;
  bool is_zero;
};

// The writable memory at one moment. Its contents are in the file `copy`.
struct image {
  uintptr_t heap_end;
  off_t offset;
  size_t piece_count;
  struct piece pieces[MOST_PIECES];
};

// The one mapping that holds this struct is neither saved nor restored. So the
// struct needs a mapping of its own, which also holds the stack on which these
// functions run.
struct memory {
  int copy;
  off_t copy_size;
  size_t mapping_count;
  struct mapping mappings[MOST_MAPPINGS], current[MOST_MAPPINGS];
  struct image first;
  char listing[1 << 20];
};

// Notes what is mapped. Returns null, or the reason why the memory could not be
// restored later.
const char *survey_memory(struct memory *memory);

// Copies the surveyed memory, as it is now, to the start of the file `copy`.
bool save_first_image(struct memory *memory);

// Adds the memory as it is now to that file. Returns false if anything but the
// size of the heap has been mapped or unmapped since the survey.
bool save_later_image(struct memory *memory, struct image *image);

// If either returns false, the memory is damaged and the process has to exit.
// An image can be loaded once the surveyed mappings are the only ones again.
bool restore_mappings(struct memory *memory);
bool load_image(struct memory *memory, const struct image *image);
