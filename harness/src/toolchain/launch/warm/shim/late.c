// Runs a tool until it first touches its arguments or its environment. That is
// a fault, in whose handler the tool stays. A step goes on by returning from
// it.

#define _GNU_SOURCE
#include "late.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "channel.h"

// Every path to a word leads through the start of the list. This is a multiple
// of every page size.
enum { GUARDED = 1 << 16 };

static struct rehearsal current;
// The tool's own stack must hold no trace of the handler. This one is saved and
// restored with the rest of the memory.
static char handler_stack[1 << 16];

static void on_fault(int number, siginfo_t *fault, void *interrupted) {
  (void)number;
  int last_error = errno;
  char *address = fault->si_addr, *words = (char *)current.words;
  if (address < words || address >= words + GUARDED)
    _exit(1);
  tell(MARK, 0);
  // Returning from a handler also puts back the choice of a signal stack.
  ((ucontext_t *)interrupted)->uc_stack = current.signals->stack;
  swapcontext(&current.start->context, current.serving);
  errno = last_error;
}

// QEMU keeps some of these to itself, so no system call would show a change.
static bool has_kept_signals(void) {
  struct signals now = {0};
  save_signals(&now);
  for (int number = 1; number < NSIG; number++) {
    void *expected = current.signals->actions[number].sa_sigaction;
    if (number == SIGSEGV)
      expected = on_fault;
    if (now.actions[number].sa_sigaction != expected)
      return false;
  }
  return now.stack.ss_sp == handler_stack;
}

bool rehearse(struct rehearsal rehearsal) {
  current = rehearsal;
  stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
  struct sigaction action = {.sa_sigaction = on_fault,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  if (sigaltstack(&stack, NULL) || sigaction(SIGSEGV, &action, NULL) ||
      mprotect(rehearsal.words, GUARDED, PROT_NONE) || !tell(MARK, 0))
    return false;
  swapcontext(rehearsal.serving, rehearsal.parked);
  return !mprotect(rehearsal.words, GUARDED, PROT_READ | PROT_WRITE) &&
         has_kept_signals() && restore_signals(rehearsal.signals);
}
