/* Linux's permission to use tile data. The errors are those of arch/x86/kernel/fpu/xstate.c. */
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/check/sanitizers.h"
#include "exec/runtime/cpu/cpuid.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/tiles/state.h"
#include <asm/prctl.h>
#include <errno.h>
#include <sched.h>

enum { GET_SUPPORTED = 0x1021, GET_PERMITTED = 0x1022, REQUEST_PERMISSION = 0x1023 };
enum { ENABLE_SHADOW_STACK = 0x5001 };
enum { KNOWN_COMPONENTS = 20 };

/* Fork keeps these and execve clears them, as it does the kernel's. */
static _Atomic bool granted, warned;

static bool is_permitted(void) {
  return granted || te_runtime.options.permission == TE_PERMISSION_GRANTED;
}

static bool enforces_stack_size(void) {
  return te_runtime.options.permission == TE_PERMISSION_STRICT;
}

bool te_use_tile_data(te_exec_thread *thread, te_site site) {
  if (!is_permitted() && te_runtime.options.permission != TE_PERMISSION_WARN) return false;
  if (!thread->tiles.started) te_tiles_start(thread);
  thread->machine.gate = TE_AMX_ENABLED;
  if (!is_permitted() && !atomic_exchange(&warned, true))
    te_watch_report(thread, &(te_finding){.kind = TE_FINDING_NO_PERMISSION, .site = site});
  return true;
}

void te_permission_before(te_exec_thread *thread, const te_op *op) {
  const te_form form = te_ops[op->opcode].form;
  if (form == TE_FORM_CONFIG || form == TE_FORM_BARE) return;
  if (!te_tiles_configured(thread)) return; /* #UD comes before #NM */
  te_use_tile_data(thread, op->site);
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
  while (other && !(other->in_use && is_too_small(other->signals.alternate.ss_size))) other = other->next;
  const uint64_t size = other ? other->signals.alternate.ss_size : 0;
  const uint64_t pc = other ? other->signals.alternate_pc : 0;
  granted = !other || !enforces_stack_size();
  te_unlock();
  if (other) report_small_stack(thread, pc, size);
  return granted ? 0 : -ENOSPC;
}

static int64_t write_mask(const te_syscall *call, uint64_t hidden) {
  const uint64_t mask = te_shown_xcr0(te_kernel_view()) & ~hidden;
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
  case TE_REQUEST_HEAP:
    return te_watch_heap();
  case TE_REQUEST_RETURN:
    return te_return_from_telling(call);
  case ARCH_SET_FS:
    te_runtime.library_starts = false;
    return TE_NATIVE;
  case ARCH_GET_GS:
    return te_access_write(call->arguments[1], &(uint64_t){0}, sizeof(uint64_t)) ? 0 : -EFAULT;
  case ARCH_GET_CPUID:
    return 1;
  case ARCH_SET_CPUID: /* as on a CPU whose CPUID cannot fault */
    return -ENODEV;
  case ENABLE_SHADOW_STACK: /* as on a CPU without one */
    te_channel_flag(TE_SESSION_ASKED_SHADOW_STACK);
    return -EOPNOTSUPP;
  case ARCH_SET_GS:
    te_fatal(te_find_site(call->pc), "the program sets the GS register, which exec needs for itself");
  default:
    return TE_NATIVE;
  }
}

/* LeakSanitizer stops the program from a task of its own, which never uses the tiles, and goes on if Linux
 * refuses its stack. */
static bool is_leak_checker(const te_exec_thread *thread) {
  return (thread->clone_flags & (CLONE_UNTRACED | CLONE_VM | CLONE_THREAD)) == (CLONE_UNTRACED | CLONE_VM);
}

bool te_permits_stack(te_exec_thread *thread, uint64_t size, uint64_t pc) {
  if (!granted || !is_too_small(size)) return true;
  if (!is_leak_checker(thread)) report_small_stack(thread, pc, size);
  return !enforces_stack_size();
}
