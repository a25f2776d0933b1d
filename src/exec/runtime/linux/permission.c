/* Linux's permission to use tile data. The errors are those of arch/x86/kernel/fpu/xstate.c. */
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/load/cpuid.h"
#include <asm/prctl.h>
#include <errno.h>

enum { GET_SUPPORTED = 0x1021, GET_PERMITTED = 0x1022, REQUEST_PERMISSION = 0x1023 };
enum { KNOWN_COMPONENTS = 20, KERNEL_LEAST_STACK = 2048 };

/* Fork keeps these and execve clears them, as it does the kernel's. */
static _Atomic bool granted, warned;

static bool is_permitted(void) {
  return granted || te_runtime.options.permission == TE_PERMISSION_GRANTED;
}

static bool enforces_stack_size(void) {
  return te_runtime.options.permission == TE_PERMISSION_STRICT;
}

void te_permission_before(te_exec_thread *thread, const te_op *op) {
  const te_form form = te_ops[op->opcode].form;
  if (form == TE_FORM_CONFIG || form == TE_FORM_BARE) return;
  if (!is_permitted() && te_runtime.options.permission != TE_PERMISSION_WARN) return;
  thread->machine.gate = TE_AMX_ENABLED;
  if (!is_permitted() && !atomic_exchange(&warned, true))
    te_watch_report(thread, &(te_finding){.kind = TE_FINDING_NO_PERMISSION, .site = op->site});
}

static bool is_too_small(uint64_t stack_size) {
  return stack_size != 0 && stack_size < TE_SIGNAL_STACK_NEEDED;
}

static void report_small_stack(te_exec_thread *thread, uint64_t pc, uint64_t size) {
  if (!enforces_stack_size() && !te_runtime.options.check) return;
  te_watch_report(thread, &(te_finding){TE_FINDING_SMALL_ALTSTACK, te_find_site(pc),
                                        .small_altstack = {size, TE_SIGNAL_STACK_NEEDED}});
}

static int64_t request(te_exec_thread *thread, uint64_t component) {
  if (component >= KNOWN_COMPONENTS) return -EINVAL;
  if (component != TE_XSTATE_TILE_DATA || te_runtime.options.xcr0_off) return -EOPNOTSUPP;
  if (te_runtime.options.permission == TE_PERMISSION_DENIED) return -EPERM;
  if (granted) return 0;
  te_lock();
  const te_exec_thread *other = te_threads();
  while (other && !(other->in_use && is_too_small(other->signals.alternate_stack_size))) other = other->next;
  const uint64_t size = other ? other->signals.alternate_stack_size : 0;
  const uint64_t pc = other ? other->signals.alternate_stack_pc : 0;
  granted = !other || !enforces_stack_size();
  te_unlock();
  if (other) report_small_stack(thread, pc, size);
  return granted ? 0 : -ENOSPC;
}

static int64_t write_mask(const te_syscall *call, uint64_t hidden) {
  const uint64_t mask = te_shown_xcr0(te_find_module(call->pc)) & ~hidden;
  return te_access_write(call->arguments[1], &mask, sizeof mask) ? 0 : -EFAULT;
}

int64_t te_syscall_arch_prctl(const te_syscall *call) {
  switch ((uint32_t)call->arguments[0]) {
  case GET_SUPPORTED:
    return write_mask(call, 0);
  case GET_PERMITTED:
    return write_mask(call, is_permitted() ? 0 : TE_XCR0(TILE_DATA));
  case REQUEST_PERMISSION: {
    const int64_t result = request(call->thread, call->arguments[1]);
    te_channel_flag(result == 0 ? TE_SESSION_ASKED_PERMISSION : TE_SESSION_REFUSED_PERMISSION);
    return result;
  }
  case ARCH_SET_GS:
    te_fatal(te_find_site(call->pc), "the program sets the GS register, which exec needs for itself");
  default:
    return TE_NATIVE;
  }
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

/* The kernel refuses the call from a thread that is on its alternate stack, so it must be made with the
 * program's stack pointer. */
int64_t te_syscall_sigaltstack(const te_syscall *call) {
  stack_t stack;
  if (!call->arguments[0] || !te_access_read(call->arguments[0], &stack, sizeof stack)) return TE_NATIVE;
  const uint64_t size = stack.ss_flags & SS_DISABLE ? 0 : stack.ss_size, pc = calling_pc(call);
  if (size != 0 && size < KERNEL_LEAST_STACK) return TE_NATIVE;
  if (granted && is_too_small(size)) {
    report_small_stack(call->thread, pc, size);
    if (enforces_stack_size()) return -ENOMEM;
  }
  call->thread->signals.alternate_stack_size = size;
  call->thread->signals.alternate_stack_pc = pc;
  return TE_NATIVE;
}
