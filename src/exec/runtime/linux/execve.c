/* Carries the runtime across execve, even into an environment that the program has cleared. */
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/shared/environment.h"
#include "exec/shared/program.h"
#include <fcntl.h>

/* A session that is named already is kept: the program may be another tileemu exec. */
static char *const *with_runtime(te_exec_thread *thread, char *const *environment) {
  te_variable_edit edits[TE_LOADING_EDITS + 1];
  size_t count = te_loading_edits(environment, te_runtime.path, te_runtime.options.heap_library, edits);
  if (!te_environment_get(environment, TE_SESSION_VARIABLE))
    edits[count++] = (te_variable_edit){TE_SESSION_VARIABLE, te_runtime.session_name, false};
  if (count == 0) return environment;
  return te_environment_edit(
      environment, edits, count,
      te_make_room(&thread->environment, te_environment_size(environment, edits, count)));
}

static bool is_ignored(const te_exec_thread *thread, int32_t number) {
  return te_sigaction_for(thread, number, false).handler == TE_HANDLER_IGNORE;
}

int64_t te_execve(te_exec_thread *thread, uint64_t number, const uint64_t arguments[6]) {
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

int64_t te_syscall_execve(const te_syscall *call) {
  te_syscall changed = *call;
  const bool at = call->number == SYS_execveat;
  uint64_t *environment = &changed.arguments[at ? 3 : 2];
  const char *path = te_pointer(call->arguments[at ? 1 : 0]);
  call->thread->rescue = te_rescue_syscall;
  *environment = te_address(with_runtime(call->thread, te_pointer(*environment)));
  if ((!at || (int32_t)call->arguments[0] == AT_FDCWD) && te_inspect_program(path) != TE_PROGRAM_USABLE)
    te_channel_send_text(TE_MESSAGE_UNEMULATED, 0, path);
  call->thread->rescue = NULL;
  return te_execve(call->thread, changed.number, changed.arguments);
}
