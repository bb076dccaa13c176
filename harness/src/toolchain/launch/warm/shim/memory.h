// Saves a process's writable memory, and puts it back.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

// The one mapping that holds this struct is neither saved nor restored. So the
// struct needs a mapping of its own, which also holds the stack on which these
// functions run.
struct memory {
  int copy;
  uintptr_t heap_end;
  size_t mapping_count, piece_count;
  struct mapping mappings[MOST_MAPPINGS], current[MOST_MAPPINGS];
  struct piece pieces[MOST_PIECES];
  char listing[1 << 20];
};

// Notes what is mapped. Returns null, or the reason why the memory could not be
// restored later.
const char *survey_memory(struct memory *memory);

// Copies the surveyed memory, as it is now, to the descriptor `copy`.
bool save_memory(struct memory *memory);

// If this returns false, the memory is damaged and the process has to exit.
bool restore_memory(struct memory *memory);
