// Reads and writes the messages between a server and the pool. Each starts with
// a one-byte tag and a big-endian 32-bit number.

#define _GNU_SOURCE
#include "channel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Descriptors arrive under the lowest free numbers, which the step will need.
// So they are moved up, out of its way.
static bool take_descriptors(struct message *message, struct msghdr *header) {
  struct cmsghdr *rights = CMSG_FIRSTHDR(header);
  size_t size = rights ? rights->cmsg_len - CMSG_LEN(0) : 0;
  message->descriptor_count = size / sizeof(int);
  for (size_t i = 0; i < message->descriptor_count; i++) {
    int received;
    memcpy(&received, CMSG_DATA(rights) + i * sizeof(int), sizeof(int));
    message->descriptors[i] = fcntl(received, F_DUPFD, FIRST_RECEIVED);
    if (message->descriptors[i] < 0 || close(received))
      return false;
  }
  return !(header->msg_flags & MSG_CTRUNC);
}

bool receive(struct message *message) {
  unsigned char head[5];
  union {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof message->descriptors)];
  } rights;
  struct iovec into = {head, sizeof head};
  struct msghdr header = {.msg_iov = &into,
                          .msg_iovlen = 1,
                          .msg_control = &rights,
                          .msg_controllen = sizeof rights};
  if (recvmsg(CHANNEL, &header, MSG_WAITALL) != sizeof head ||
      !take_descriptors(message, &header))
    return false;
  message->order = head[0];
  size_t length =
      (uint32_t)head[1] << 24 | head[2] << 16 | head[3] << 8 | head[4];
  if (length > LONGEST_BODY)
    return false;
  for (ssize_t done = 0, got; (size_t)done < length; done += got)
    if ((got = read(CHANNEL, message->body + done, length - done)) <= 0)
      return false;
  return true;
}

bool tell(enum news news, uint32_t value) {
  unsigned char head[] = {news, value >> 24, value >> 16, value >> 8, value};
  return send(CHANNEL, head, sizeof head, MSG_NOSIGNAL) == sizeof head;
}
