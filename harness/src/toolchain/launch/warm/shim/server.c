// Preloaded into a tool, this makes a server of it. The tool is parked where
// its libraries have loaded and none of its own code has run. Each step starts
// from there, or from a late start (see late.h). When it exits the process is
// put back as it was, so that only QEMU's translations remain.
//
// A step that cannot be undone just ends the process, with its true status.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "channel.h"
#include "late.h"
#include "memory.h"
#include "process.h"

#define EXPORTED __attribute__((visibility("default")))

enum { MOST_WORDS = 1 << 15, LONGEST_AUXILIARY_VECTOR = 256, GUARD = 1 << 16 };

typedef int start_function(void *main, int argc, char **argv, void *init,
                           void *fini, void *loader_fini, void *stack_end);

// Everything that lasts from one step to the next.
struct server {
  // The arguments, the environment and the auxiliary vector, as on a stack.
  // They come first, to begin at a page.
  char *words[MOST_WORDS + LONGEST_AUXILIARY_VECTOR];
  char stack[1 << 18];
  ucontext_t parked, serving;
  pid_t id, pool_group;
  // The number of threads between steps: QEMU's own, and the main thread.
  int idle_threads;
  // glibc's own count of threads, where it is exported.
  const unsigned *live_threads;
  // `_Fork` where glibc has it, because that runs no `pthread_atfork` handlers.
  pid_t (*fork)(void);
  ino_t channel, memory_copy;
  int argc, status;
  bool is_running;
  char **auxiliary_vector;
  struct signals signals;
  struct message message;
  struct memory memory;
  int late_start_count;
  struct late_start late_starts[MOST_LATE_STARTS];
};

static struct server *server;
static void (*finish_libraries)(void);
// A reason to refuse: something that a library did as it loaded, and whose
// effect a warm step would miss.
static const char *early_problem;

void __cxa_finalize(void *library);

static _Noreturn void leave(int status) {
  for (;;)
    syscall(SYS_exit_group, status);
}

static _Noreturn void refuse(const char *reason) {
  struct iovec parts[] = {{"samebits: ", 10}, {(char *)reason, strlen(reason)}};
  leave(writev(STDERR_FILENO, parts, 2) < 0 ? 2 : 1);
}

static ino_t inode(int descriptor) {
  struct stat file;
  return fstat(descriptor, &file) ? 0 : file.st_ino;
}

// Waits briefly, because QEMU's host thread ends a moment after the guest's
// thread has been joined.
static bool threads_have_gone(void) {
  for (int waits = 0; count_threads() != server->idle_threads; waits++)
    if (waits == 500 || usleep(100))
      return false;
  return true;
}

// Whether the step that is exiting has left the process fit to be rewound.
static bool can_return(void) {
  return server && server->is_running && syscall(SYS_gettid) == server->id &&
         (!server->live_threads || *server->live_threads <= 1) &&
         inode(CHANNEL) == server->channel &&
         inode(MEMORY_COPY) == server->memory_copy && threads_have_gone();
}

static void return_to_server(int status) {
  server->status = status & 0xff;
  server->is_running = false;
  setcontext(&server->serving);
}

// Runs at the end of a step's `exit`. It replaces the loader's exit handler,
// because registering an extra one could allocate. glibc passes the exit status
// to every such handler.
static void at_exit(void *unused, int status) {
  (void)unused;
  if (finish_libraries)
    finish_libraries();
  // Runs the handlers that were registered earlier and belong to no library.
  __cxa_finalize(NULL);
  if (can_return()) {
    // What `exit` does next: flush without closing.
    fcloseall();
    return_to_server(status);
  }
}

// A handler that a library registers here as it loads would run after
// `at_exit`, which does not return. Only `exit` itself can run such handlers.
EXPORTED int on_exit(void (*handler)(int, void *), void *argument) {
  if (!server)
    early_problem = "a library calls on_exit as it loads";
  __typeof__(on_exit) *next = dlsym(RTLD_NEXT, "on_exit");
  return next(handler, argument);
}

EXPORTED void _exit(int status) {
  if (can_return())
    return_to_server(status);
  leave(status);
}

EXPORTED void _Exit(int status) { _exit(status); }

static char *next_field(char **cursor) {
  char *field = *cursor;
  *cursor += strlen(field) + 1;
  return field;
}

// `atoi` would need the locale, which the last step may have left unmapped.
static int next_number(char **cursor) {
  int number = 0;
  for (char *digit = next_field(cursor); *digit; digit++)
    number = number * 10 + *digit - '0';
  return number;
}

// Reads a count and that many fields into a list that ends in null. Returns the
// place after that null.
static char **take_words(char **cursor, char **into) {
  for (int count = next_number(cursor); count > 0; count--)
    *into++ = next_field(cursor);
  *into++ = NULL;
  return into;
}

// Sets the process up for the step in `message`. Its first descriptor is the
// working folder. Its body has the process group, the umask, the numbers for
// the other descriptors, the arguments and the environment.
static bool take_step(struct message *message) {
  char *cursor = message->body;
  if (setpgid(0, next_number(&cursor)) || fchdir(message->descriptors[0]))
    return false;
  umask(next_number(&cursor));
  for (size_t i = 0; i < message->descriptor_count; i++) {
    if (i > 0 && dup2(message->descriptors[i], next_number(&cursor)) < 0)
      return false;
    close(message->descriptors[i]);
  }
  char **variables = take_words(&cursor, server->words);
  server->argc = variables - server->words - 1;
  char **into = take_words(&cursor, variables);
  char **from = server->auxiliary_vector;
  do {
    memcpy(into, from, 2 * sizeof *from);
    into += 2, from += 2;
  } while (from[-2]);
  return true;
}

// Gives the tool the memory in `image`, and the variables in `words`. A later
// image has its own `environ`, which the tool may have changed by then.
static void rewind_to(const struct image *image) {
  if (!load_image(&server->memory, image))
    leave(1);
  if (image == &server->memory.first)
    environ = server->words + server->argc + 1;
}

static struct late_start *late_start_for(int argc) {
  for (int i = 0; i < server->late_start_count; i++)
    if (server->late_starts[i].argc == argc)
      return &server->late_starts[i];
  return NULL;
}

// The message's body has the number of arguments.
static void add_late_start(void) {
  if (server->late_start_count == MOST_LATE_STARTS)
    leave(1);
  char *cursor = server->message.body;
  struct late_start *start = &server->late_starts[server->late_start_count++];
  start->argc = server->argc = next_number(&cursor);
  rewind_to(&server->memory.first);
  struct rehearsal rehearsal = {start, &server->parked, &server->serving,
                                server->words, &server->signals};
  if (!rehearse(rehearsal) || !save_later_image(&server->memory, &start->image))
    leave(1);
}

static void run_step(void) {
  if (!take_step(&server->message))
    leave(1);
  struct late_start *late = late_start_for(server->argc);
  rewind_to(late ? &late->image : &server->memory.first);
  if (!tell(STARTED, 0))
    leave(1);
  server->is_running = true;
  swapcontext(&server->serving, late ? &late->context : &server->parked);
  // The step has ended. If it left children, the server has to go: they would
  // become children of the next step, while they stay in this case's group.
  if (has_children() || close_descriptors() < 0 ||
      setpgid(0, server->pool_group) || !tell(ENDED, server->status) ||
      chdir("/") || !restore_signals(&server->signals))
    leave(server->status);
}

// Records this process's identity, and saves its memory as the state to which
// it rewinds. Each server does this once, including a forked one.
static bool settle(void) {
  int copy = memfd_create("samebits", MFD_CLOEXEC);
  server->memory.copy = dup3(copy, MEMORY_COPY, O_CLOEXEC);
  close(copy);
  server->id = getpid();
  server->idle_threads = count_threads();
  server->channel = inode(CHANNEL);
  server->memory_copy = inode(MEMORY_COPY);
  // The memory holds the thread's id, so a parent's late starts are of no use.
  server->late_start_count = 0;
  return !fcntl(CHANNEL, F_SETFD, FD_CLOEXEC) &&
         save_first_image(&server->memory);
}

// The new server shares this one's translations. It is forked twice, so that
// the pool adopts it and can wait for it.
static void fork_server(int channel) {
  if (!load_image(&server->memory, &server->memory.first))
    leave(1);
  pid_t parent = server->fork();
  if (parent == 0) {
    if (server->fork() != 0 || dup2(channel, CHANNEL) < 0 || !settle())
      leave(0);
  } else if (parent > 0) {
    waitpid(parent, NULL, 0);
  }
  close(channel);
  // Consumes the SIGCHLD, which the next step would otherwise receive.
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigtimedwait(&child, NULL, &(struct timespec){0});
}

static void *nothing(void *unused) { return unused; }

// QEMU drops its translations when a guest starts its first thread. So that is
// done now, before there are any to lose.
static bool start_a_thread(void) {
  pthread_t thread;
  return !pthread_create(&thread, NULL, nothing, NULL) &&
         !pthread_join(thread, NULL) && threads_have_gone();
}

// Whether QEMU hands the guest its environment backwards, as some versions do.
static bool is_environment_reversed(void) {
  char **variable = environ;
  while (*variable && strncmp(*variable, "SAMEBITS_ORDER_", 15))
    variable++;
  return *variable && (*variable)[15] == '2';
}

// The server's main loop. It runs on its own stack, with every signal blocked.
static void serve(void) {
  // Memory is saved before anything allocates. A heap that is a few bytes off
  // changes the order of whatever is keyed by pointers.
  const char *problem =
      early_problem ? early_problem : survey_memory(&server->memory);
  if (problem)
    refuse(problem);
  if (!settle())
    refuse("its memory cannot be saved");
  save_signals(&server->signals);
  server->pool_group = getpgrp();
  server->fork = dlsym(RTLD_DEFAULT, "_Fork");
  if (!server->fork)
    server->fork = fork;
  server->live_threads = dlsym(RTLD_DEFAULT, "__nptl_nthreads");
  if (server->live_threads && *server->live_threads > 1)
    refuse("a library starts a thread as it loads");
  if (has_children())
    refuse("a library starts a process as it loads");
  if (!start_a_thread() || !restore_mappings(&server->memory) ||
      !load_image(&server->memory, &server->memory.first))
    refuse("its memory cannot be put back");
  // The three standard streams, and the one that this library was loaded from.
  if (count_descriptors() != 4)
    refuse("a library leaves a file open as it loads");

  close_descriptors();

  tell(HELLO, is_environment_reversed());
  while (tell(PARKED, server->id) && receive(&server->message)) {
    if (server->message.order == FORK)
      fork_server(server->message.descriptors[0]);
    else if (server->message.order == REHEARSE)
      add_late_start();
    else
      run_step();
    if (!restore_mappings(&server->memory))
      break;
  }
  leave(server->status);
}

// The server lies between guard pages, so that it is a mapping of its own.
static struct server *allocate_server(void) {
  char *all = mmap(NULL, sizeof *server + 3 * GUARD, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED ||
      mprotect(all + GUARD, sizeof *server, PROT_READ | PROT_WRITE))
    refuse("there is no memory for a server");
  return (struct server *)(all + GUARD);
}

// The tool's entry code calls this in place of glibc's, so it is where the tool
// is parked.
EXPORTED int __libc_start_main(void *main, int argc, char **argv, void *init,
                               void *fini, void *loader_fini, void *stack_end) {
  int last_error = errno;
  start_function *start = dlsym(RTLD_NEXT, "__libc_start_main");
  finish_libraries = loader_fini;
  server = allocate_server();
  if (environ != argv + argc + 1)
    early_problem = "a library sets a variable as it loads";
  server->auxiliary_vector = argv + argc + 1;
  while (*server->auxiliary_vector++)
    continue;

  getcontext(&server->serving);
  server->serving.uc_stack.ss_sp = server->stack;
  server->serving.uc_stack.ss_size = sizeof server->stack;
  sigfillset(&server->serving.uc_sigmask);
  makecontext(&server->serving, serve, 0);
  swapcontext(&server->parked, &server->serving);
  // Every step starts here.
  errno = last_error;
  return start(main, server->argc, server->words, init, fini, at_exit,
               stack_end);
}
