/* Carries the runtime across execve, by starting the loader in the new program's place. */
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/paths.h"
#include "exec/runtime/linux/syscalls.h"
#include <fcntl.h>
#include <sys/ptrace.h>
#include <unistd.h>

static bool is_ignored(const te_exec_thread *thread, int32_t number) {
  return te_sigaction_for(thread, number, false).handler == TE_HANDLER_IGNORE;
}

/* The new program must find the owned signals blocked or ignored as this one had them. */
static int64_t execute(te_exec_thread *thread, uint64_t number, const uint64_t arguments[6]) {
  const uint64_t blocked = thread->signals.blocked;
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS; i++)
    if (is_ignored(thread, te_owned_signals[i])) te_set_real_action(te_owned_signals[i], TE_HANDLER_IGNORE);
  if (blocked) TE_SYSTEM(rt_sigprocmask, SIG_BLOCK, te_address(&blocked), 0, sizeof blocked);
  const int64_t result = te_gate_system_call(number, arguments, &thread->signals.pending);
  if (blocked) TE_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, te_address(&blocked), 0, sizeof blocked);
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS; i++)
    if (is_ignored(thread, te_owned_signals[i])) te_restore_real_action(thread, te_owned_signals[i]);
  return result;
}

/* Valgrind's launcher starts its tool with this variable. The tool reads the program's code, and would not
 * know what the runtime plants there. */
static bool starts_valgrind(char *const *environment) {
  for (; environment && *environment; environment++)
    if (te_starts_with(*environment, "VALGRIND_LAUNCHER=")) return true;
  return false;
}

static void announce(te_program_kind kind, bool is_traced, const char *name) {
  te_message message = {.kind = TE_MESSAGE_UNEMULATED, .text = ""};
  message.unemulated = kind == TE_PROGRAM_PRIVILEGED   ? TE_UNEMULATED_PRIVILEGED
                       : kind == TE_PROGRAM_UNREADABLE ? TE_UNEMULATED_UNREADABLE
                       : kind == TE_PROGRAM_FOREIGN    ? TE_UNEMULATED_FOREIGN
                       : is_traced                     ? TE_UNEMULATED_TRACED
                                                       : TE_UNEMULATED_NO_LOADER;
  stpncpy(message.text, name, sizeof message.text - 1);
  te_channel_send(&message);
}

static int64_t execute_natively(const te_syscall *call, te_program_kind kind, bool is_traced,
                                const char *name) {
  te_session *session = te_runtime.session;
  if (kind != TE_PROGRAM_ABSENT && call->thread->tracing == TE_TRACING_PUT_OFF) {
    const int64_t refusal = TE_SYSTEM(ptrace, PTRACE_TRACEME);
    if (refusal) return refusal;
    call->thread->tracing = TE_TRACING_ON;
  }
  if (kind != TE_PROGRAM_ABSENT && kind != TE_PROGRAM_UNKNOWN) announce(kind, is_traced, name);
  session->unknown_programs += kind == TE_PROGRAM_UNKNOWN;
  const int64_t result = execute(call->thread, call->number, call->arguments);
  session->unknown_programs -= kind == TE_PROGRAM_UNKNOWN;
  return result;
}

/* As the kernel names a program that is found through a descriptor. */
static const char *name_of(int32_t directory, const char *path, char *name) {
  if (directory == AT_FDCWD || path[0] == '/') return memcpy(name, path, strlen(path) + 1);
  stpcpy(stpcpy(te_put_digits(stpcpy(name, "/dev/fd/"), (uint32_t)directory, 10), *path ? "/" : ""), path);
  return name;
}

int64_t te_syscall_execve(const te_syscall *call) {
  te_exec_thread *thread = call->thread;
  const bool at = call->number == SYS_execveat;
  const int32_t directory = at ? (int32_t)call->arguments[0] : AT_FDCWD;
  char path[TE_PATH_BYTES], name[TE_PATH_BYTES + TE_DESCRIPTOR_PATH_BYTES];
  if (!te_access_text(call->arguments[at], path, sizeof path)) return TE_NATIVE;
  const te_invocation wanted = {name_of(directory, path, name), te_pointer(call->arguments[at + 1]),
                                te_pointer(call->arguments[at + 2])};
  te_runnable program = {0};
  thread->rescue = te_rescue_syscall;
  const bool is_loader = te_invokes_loader(wanted.environment); /* of a tileemu exec within this one */
  const size_t size = te_invocation_size(&te_runtime.loader, &program, &wanted) + sizeof program.words;
  const bool is_traced = thread->tracing != TE_TRACING_OFF || starts_valgrind(wanted.environment);
  thread->rescue = NULL;
  if (is_loader) {
    te_channel_flag(TE_SESSION_NESTED);
    return execute(thread, call->number, call->arguments);
  }
  const bool is_exe_link = te_follow_exe_link(directory, path);
  te_syscall followed = *call;
  followed.arguments[at] = te_address(path);
  te_open_program(&program, directory, path, at ? (uint32_t)call->arguments[4] : 0);
  if (is_exe_link && program.kind == TE_PROGRAM_ABSENT)
    te_fatal(0, "the program runs itself again through /proc, which exec cannot do once its file is gone");
  if (program.kind != TE_PROGRAM_LOADABLE)
    return execute_natively(&followed, program.kind, is_traced, wanted.name);
  const te_invocation made =
      te_invoke_loader(&te_runtime.loader, &program, &wanted, te_make_room(&thread->environment, size));
  /* In another root, or for another user, the loader may be out of reach. */
  const bool can_load = !is_traced && TE_SYSTEM(access, te_address(made.name), X_OK) == 0;
  if (can_load && !te_channel_survives_execve()) te_channel_flag(TE_SESSION_OUT_OF_REACH);
  const int64_t result = can_load
                             ? execute(thread, SYS_execve,
                                       (const uint64_t[6]){te_address(made.name), te_address(made.arguments),
                                                           te_address(made.environment)})
                             : 0;
  TE_SYSTEM(close, (uint64_t)program.file);
  return can_load ? result : execute_natively(&followed, program.kind, is_traced, wanted.name);
}
