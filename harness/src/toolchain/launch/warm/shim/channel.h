// The server's end of its socket to the pool. ../server.rs has the other.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Ours are from CHANNEL up, and a step's are below.
enum { CHANNEL = 900, MEMORY_COPY, LIBRARY, FIRST_RECEIVED };
enum { MOST_DESCRIPTORS = 64, LONGEST_BODY = 1 << 20 };

enum order { RUN = 'R', FORK = 'F' };
enum news { HELLO = 'H', PARKED = 'P', STARTED = 'S', ENDED = 'E' };

struct message {
  enum order order;
  int descriptors[MOST_DESCRIPTORS];
  size_t descriptor_count;
  // Fields that each end in a null byte.
  char body[LONGEST_BODY];
};

// False once the pool has gone.
bool receive(struct message *message);
bool tell(enum news news, uint32_t value);
