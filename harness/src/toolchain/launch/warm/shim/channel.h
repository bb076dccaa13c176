// The server's end of its socket to the pool. ../server.rs has the other end,
// and ../protocol.rs describes the messages.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The server's own descriptors are from CHANNEL up, and a step's are below.
enum { CHANNEL = 900, MEMORY_COPY, LIBRARY, FIRST_RECEIVED };
enum { MOST_DESCRIPTORS = 64, LONGEST_BODY = 1 << 20 };

enum order { RUN = 'R', FORK = 'F', REHEARSE = 'A' };
enum news { HELLO = 'H', PARKED = 'P', STARTED = 'S', ENDED = 'E', MARK = 'M' };

struct message {
  enum order order;
  int descriptors[MOST_DESCRIPTORS];
  size_t descriptor_count;
  // Fields that each end in a null byte.
  char body[LONGEST_BODY];
};

// Both return false once the pool has gone.
bool receive(struct message *message);
bool tell(enum news news, uint32_t value);
