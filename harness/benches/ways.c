// Times one `stat` under each way of observing that sees a static program.
// Arguments: plain, ptrace, notify or notify-sync.

#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 100000, SYNC_WAKE_UP = 1 };
#define SET_FLAGS SECCOMP_IOW(4, __u64)

static int install_filter(unsigned action, unsigned flags) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

static int time_calls(void) {
  struct timespec start, end;
  struct stat file;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 0; i < CALLS; i++)
    if (stat("/usr/bin", &file))
      return 1;
  clock_gettime(CLOCK_MONOTONIC, &end);
  double nanoseconds =
      (end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec;
  return dprintf(STDOUT_FILENO, "%.1f\n", nanoseconds / CALLS / 1000) < 0;
}

static int under_ptrace(void) {
  pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    raise(SIGSTOP);
    _exit(install_filter(SECCOMP_RET_TRACE, 0) || time_calls());
  }
  int status;
  waitpid(child, &status, 0);
  ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESECCOMP);
  while (WIFSTOPPED(status)) {
    ptrace(PTRACE_CONT, child, 0, 0);
    waitpid(child, &status, 0);
  }
  return status != 0;
}

// Its argument is a pipe, on which the listener's number comes.
static void *answer_calls(void *pipe) {
  struct pollfd listener = {.events = POLLIN};
  if (read(*(int *)pipe, &listener.fd, sizeof listener.fd) < 0)
    return NULL;
  while (poll(&listener, 1, -1) > 0) {
    struct seccomp_notif call = {0};
    ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &call);
    struct seccomp_notif_resp answer = {
        .id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return NULL;
}

static int under_listener(unsigned long flags) {
  int ends[2];
  pthread_t thread;
  if (pipe(ends) || pthread_create(&thread, NULL, answer_calls, ends))
    return 1;
  int listener =
      install_filter(SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
  if (listener < 0 || (flags && ioctl(listener, SET_FLAGS, flags)))
    return 1;
  return write(ends[1], &listener, sizeof listener) < 0 || time_calls();
}

int main(int argc, char **argv) {
  const char *way = argc > 1 ? argv[1] : "";
  if (!strcmp(way, "plain"))
    return time_calls();
  if (!strcmp(way, "ptrace"))
    return under_ptrace();
  if (!strcmp(way, "notify"))
    return under_listener(0);
  if (!strcmp(way, "notify-sync"))
    return under_listener(SYNC_WAKE_UP);
  return 2;
}
