/* Writes a signal frame, and reads it back at rt_sigreturn. The layout is that of Linux's
 * arch/x86/kernel/signal_64.c and fpu/signal.c. */
#include "exec/runtime/linux/frame.h"
#include "exec/runtime/access.h"
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/tiles/state.h"

enum {
  FIRST_MAGIC = 0x46505853,
  END_MAGIC = 0x46505845,
  CONTEXT_FLAGS = 7,         /* it has XSAVE state, and SS, which is restored strictly */
  HANDLER_PKRU = 0x55555554, /* every key but 0 is closed */
  RESTORED_FLAGS = 0x40DD5,  /* AC, OF, DF, TF, SF, ZF, AF, PF and CF */
  CLEARED_FLAGS = 0x500      /* DF and TF */
};

#define USER_SEGMENTS INT64_C(0x002B000000000033)

/* The kernel's ucontext. The runtime keeps its own notes in two of the reserved words. */
typedef struct kernel_context {
  uint64_t flags, link;
  stack_t stack;
  gregset_t registers;
  uint64_t state;
  uint64_t ticket; /* of a te_position */
  te_site config_site;
  uint64_t reserved[6];
  uint64_t mask;
} kernel_context;

typedef struct kernel_frame {
  uint64_t restorer;
  kernel_context context;
  siginfo_t info;
} kernel_frame;

_Static_assert(sizeof(te_xstate) + sizeof(uint32_t) <= TE_SPARE_BYTES, "the spare memory holds one state");

/* Tile data is there only once the thread has used it, as under XFD. */
static uint64_t frame_components(const te_exec_thread *thread) {
  return te_xstate_components() & ~(te_tiles_have_data(thread) ? 0 : TE_XCR0(TILE_DATA));
}

static bool write_state(te_exec_thread *thread, uint64_t address, uint64_t components) {
  const uint32_t size = te_xstate_size(components, false), end_magic = END_MAGIC;
  te_xstate state;
  te_xstate_save(thread, &state, components);
  state.legacy.software =
      (__typeof__(state.legacy.software)){FIRST_MAGIC, size + sizeof end_magic, components, size, {0}};
  return te_access_write(address, &state, size) &&
         te_access_write(address + size, &end_magic, sizeof end_magic);
}

static void clear_state(te_exec_thread *thread) {
  te_xstate state;
  state.header.in_use = TE_XCR0(PKRU);
  state.legacy.mxcsr = TE_INITIAL_MXCSR;
  state.pkru = HANDLER_PKRU;
  te_xstate_load(thread, &state, frame_components(thread), 0);
}

static kernel_frame describe(const te_exec_thread *thread, const te_signal_fault *signal, te_position place,
                             uint64_t mask) {
  kernel_frame frame = {.context = {.flags = CONTEXT_FLAGS,
                                    .stack = thread->signals.alternate,
                                    .ticket = place.ticket,
                                    .config_site = te_tiles_config_site(thread),
                                    .mask = mask},
                        .info = signal->info};
  greg_t *registers = frame.context.registers;
  if (!frame.context.stack.ss_size) frame.context.stack.ss_flags = SS_DISABLE;
  for (uint32_t i = 0; i < TE_REGISTER_COUNT; i++)
    registers[te_context_slot(i)] = (greg_t)thread->frame.registers[i];
  registers[REG_RIP] = (greg_t)place.pc;
  registers[REG_EFL] = (greg_t)thread->frame.flags;
  registers[REG_CSGSFS] = USER_SEGMENTS;
  registers[REG_ERR] = (greg_t)signal->error_code;
  registers[REG_TRAPNO] = (greg_t)signal->trap_number;
  registers[REG_OLDMASK] = (greg_t)mask;
  registers[REG_CR2] = signal->trap_number == TE_TRAP_PAGE ? (greg_t)te_address(signal->info.si_addr) : 0;
  return frame;
}

static uint64_t frame_below(uint64_t address) {
  return ((address - sizeof(kernel_frame)) & -UINT64_C(16)) - sizeof(uint64_t);
}

bool te_push_frame(te_exec_thread *thread, const te_signal_fault *signal, const te_sigaction *action,
                   te_position place, uint64_t mask) {
  uint64_t *registers = thread->frame.registers;
  const stack_t alternate = thread->signals.alternate;
  const uint64_t components = frame_components(thread), bottom = te_address(alternate.ss_sp);
  const bool nested = te_on_alternate_stack(thread, registers[TE_RSP]),
             switches = (action->flags & SA_ONSTACK) && alternate.ss_size && !nested;
  const uint64_t top = switches ? bottom + alternate.ss_size : registers[TE_RSP] - TE_RED_ZONE;
  uint64_t state =
               (top - te_xstate_size(components, false) - sizeof(uint32_t)) & -(uint64_t)alignof(te_xstate),
           address = frame_below(state);
  /* Linux would have refused the permission for such a stack, but --permission warn grants it. */
  if (switches && alternate.ss_size < TE_SIGNAL_STACK_NEEDED && (components & TE_XCR0(TILE_DATA))) {
    state = te_address(te_thread_spare(thread));
    address = frame_below(top);
  }
  if (!switches && (components & TE_XCR0(TILE_DATA))) te_check_signal_frame(thread, place.pc, address);
  if ((nested || switches) && address - bottom >= alternate.ss_size) return false;
  kernel_frame frame = describe(thread, signal, place, mask);
  frame.restorer = action->restorer;
  frame.context.state = state;
  if (!write_state(thread, state, components) || !te_access_write(address, &frame, sizeof frame))
    return false;
  if ((uint32_t)alternate.ss_flags & TE_DISARMS_ITSELF) thread->signals.alternate = (stack_t){0};
  clear_state(thread);
  registers[TE_RAX] = 0;
  registers[TE_RDI] = (uint64_t)signal->info.si_signo;
  registers[TE_RSI] = address + offsetof(kernel_frame, info);
  registers[TE_RDX] = address + offsetof(kernel_frame, context);
  registers[TE_RSP] = address;
  thread->frame.flags &= ~(uint64_t)CLEARED_FLAGS;
  return true;
}

/* Only what FXSAVE stores is taken from an area that does not describe itself, or that has more than the
 * thread's own `components`. So the child of a handler's fork, which has yet to use tile data, loses its
 * tiles. */
static bool read_state(te_xstate *state, uint64_t address, uint64_t components) {
  state->header.in_use = 0;
  state->legacy.mxcsr = TE_INITIAL_MXCSR;
  if (!address) return true;
  if (!te_access_read(address, &state->legacy, sizeof state->legacy) ||
      !te_mxcsr_is_valid(state->legacy.mxcsr))
    return false;
  const uint64_t held = state->legacy.software.components & te_xstate_components();
  state->header.in_use = TE_XCR0(X87) | TE_XCR0(SSE);
  if (state->legacy.software.magic != FIRST_MAGIC || (held & ~components)) return true;
  if (!te_access_read(address + sizeof state->legacy, &state->header,
                      te_xstate_size(held, false) - sizeof state->legacy))
    return false;
  state->header.in_use &= held;
  return true;
}

int64_t te_syscall_sigreturn(const te_syscall *call) {
  te_exec_thread *thread = call->thread;
  kernel_context context;
  te_xstate state;
  uint64_t real_mask = 0;
  if (!te_access_read(thread->frame.registers[TE_RSP], &context, sizeof context) ||
      !read_state(&state, context.state, frame_components(thread))) {
    te_raise_protection_fault(thread, call->pc);
    return TE_DONE;
  }
  if (!te_hold_signals(thread, &real_mask)) return TE_RESTART;
  for (uint32_t i = 0; i < TE_REGISTER_COUNT; i++)
    thread->frame.registers[i] = (uint64_t)context.registers[te_context_slot(i)];
  thread->frame.flags = (thread->frame.flags & ~(uint64_t)RESTORED_FLAGS) |
                        ((uint64_t)context.registers[REG_EFL] & RESTORED_FLAGS);
  te_xstate_load(thread, &state, frame_components(thread), context.config_site);
  te_set_alternate_stack(thread, context.stack, 0);
  te_return_to(thread, (te_position){(uint64_t)context.registers[REG_RIP], context.ticket});
  te_set_program_mask(thread, context.mask);
  return TE_DONE;
}
