// Prints an address from each part of its memory that lies outside the heap.

#include <stdio.h>
#include <sys/mman.h>

int main(void) {
  static char in_program;
  char on_stack;
  void *mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%p %p %p %p\n", (void *)&in_program, (void *)&on_stack,
         (void *)stdout, mapping);
  return 0;
}
