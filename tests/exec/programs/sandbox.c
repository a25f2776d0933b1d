/* sandbox KIND PROGRAM...: runs it under a seccomp filter that stands for a kind of host. */
#include "cases.h"
#include <asm/prctl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/uio.h>

enum { SHADOW_STACK_DISABLE = 0x5002, SHADOW_STACK_STATUS = 0x5005, SKIP = 77 };

/* Takes the action for a call whose argument has that value. */
static int filter(uint32_t number, uint32_t argument, uint32_t value, uint32_t action) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * argument),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                              action == SECCOMP_RET_USER_NOTIF ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0,
                              &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
  if (result < 0) exit(SKIP);
  return (int)result;
}

static void *say_shadow_stack_is_on(void *listener) {
  for (uint64_t on = 1;;) {
    struct seccomp_notif call = {0};
    if (ioctl(*(int *)listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    if (process_vm_writev((pid_t)call.pid, &(struct iovec){&on, sizeof on}, 1,
                          &(struct iovec){(void *)call.data.args[1], sizeof on}, 1, 0) < 0)
      _exit(SKIP);
    ioctl(*(int *)listener, SECCOMP_IOCTL_NOTIF_SEND, &(struct seccomp_notif_resp){.id = call.id});
  }
}

/* The parent stays, to answer. */
static void feign_shadow_stack(int error_of_disabling) {
  int status, listener = filter(SYS_arch_prctl, 0, SHADOW_STACK_STATUS, SECCOMP_RET_USER_NOTIF);
  filter(SYS_arch_prctl, 0, SHADOW_STACK_DISABLE, SECCOMP_RET_ERRNO | (uint32_t)error_of_disabling);
  if (fork() == 0) return;
  start_thread(say_shadow_stack_is_on, &listener);
  CHECK(wait(&status) > 0 && WIFEXITED(status));
  exit(WEXITSTATUS(status));
}

int main(int argc, char **argv) {
  CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  const char *kind = argv[1];
  if (strcmp(kind, "no-gs") == 0) filter(SYS_arch_prctl, 0, ARCH_SET_GS, SECCOMP_RET_ERRNO | EINVAL);
  if (strcmp(kind, "ignores-gs") == 0) filter(SYS_arch_prctl, 0, ARCH_SET_GS, SECCOMP_RET_ERRNO);
  if (strcmp(kind, "kills") == 0) filter(SYS_arch_prctl, 0, ARCH_SET_GS, SECCOMP_RET_KILL_PROCESS);
  if (strcmp(kind, "no-new-code") == 0)
    filter(SYS_mprotect, 2, PROT_READ | PROT_WRITE | PROT_EXEC, SECCOMP_RET_ERRNO | EPERM);
  if (strcmp(kind, "no-shared-memory") == 0) filter(SYS_shmget, 0, 0, SECCOMP_RET_ERRNO | ENOSYS);
  if (strcmp(kind, "no-cpuid-faults") == 0)
    filter(SYS_arch_prctl, 0, ARCH_SET_CPUID, SECCOMP_RET_ERRNO | ENODEV);
  if (strcmp(kind, "locked-shadow-stack") == 0) feign_shadow_stack(EPERM);
  if (strcmp(kind, "shadow-stack") == 0) feign_shadow_stack(0);
  execv(argv[2], argv + 2);
  return 1;
}
