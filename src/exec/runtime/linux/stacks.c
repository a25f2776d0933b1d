/* The program's alternate signal stack, by the rules of Linux's do_sigaltstack. The kernel has the runtime's.
 */
#include "exec/runtime/access.h"
#include "exec/runtime/linux/frame.h"
#include "exec/runtime/load/modules.h"
#include <errno.h>

enum { KERNEL_LEAST_STACK = 2048 };

bool te_on_alternate_stack(const te_exec_thread *thread, uint64_t stack_pointer) {
  const stack_t *stack = &thread->signals.alternate;
  return !((uint32_t)stack->ss_flags & TE_DISARMS_ITSELF) &&
         stack_pointer - te_address(stack->ss_sp) - 1 < stack->ss_size;
}

int64_t te_set_alternate_stack(te_exec_thread *thread, stack_t stack, uint64_t pc) {
  const uint32_t mode = (uint32_t)stack.ss_flags & ~TE_DISARMS_ITSELF;
  if (te_on_alternate_stack(thread, thread->frame.registers[TE_RSP])) return -EPERM;
  if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
  if (mode == SS_DISABLE) stack = (stack_t){.ss_flags = stack.ss_flags};
  if (mode != SS_DISABLE && stack.ss_size < KERNEL_LEAST_STACK) return -ENOMEM;
  if (pc && !te_permits_stack(thread, stack.ss_size, pc)) return -ENOMEM;
  thread->signals.alternate = stack;
  if (pc) thread->signals.alternate_pc = pc;
  return 0;
}

/* The C library's wrapper has no frame, so the place that matters to the user is on top of the stack. */
static uint64_t calling_pc(const te_syscall *call) {
  const te_module *module = te_find_module(call->pc);
  uint64_t return_address = 0;
  const bool wrapped =
      module && module->is_system &&
      te_access_read(call->thread->frame.registers[TE_RSP], &return_address, sizeof return_address);
  return wrapped ? return_address - 1 : call->pc;
}

int64_t te_syscall_sigaltstack(const te_syscall *call) {
  te_exec_thread *thread = call->thread;
  stack_t wanted, old = thread->signals.alternate;
  const uint32_t state = !old.ss_size                                                     ? SS_DISABLE
                         : te_on_alternate_stack(thread, thread->frame.registers[TE_RSP]) ? SS_ONSTACK
                                                                                          : 0;
  old.ss_flags = (int)(((uint32_t)old.ss_flags & TE_DISARMS_ITSELF) | state);
  if (call->arguments[0] && !te_access_read(call->arguments[0], &wanted, sizeof wanted)) return -EFAULT;
  const int64_t result = call->arguments[0] ? te_set_alternate_stack(thread, wanted, calling_pc(call)) : 0;
  return result == 0 && call->arguments[1] && !te_access_write(call->arguments[1], &old, sizeof old) ? -EFAULT
                                                                                                     : result;
}
