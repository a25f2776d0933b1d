/* The runtime's side of gdb. */
#include "exec/runtime/gdb.h"
#include "exec/runtime/access.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/signals.h"
#include <link.h>
#include <string.h>
#include <sys/uio.h>

/* The scripts have the same numbers, and the same layout. */
#define MAGIC UINT64_C(0x21756D65656C6974)
typedef enum request { COPY, REDIRECT, SHOW, SHOWN, DEATH } request;

struct te_gdb_layout {
  uint64_t magic, is_described;
  uint64_t meeting_place, handler, stack_size;
  uint64_t path, bias, entry, segments, segment_count;                 /* of the program */
  uint64_t registers, resume;                                          /* offsets in a thread's state */
  uint64_t started, inherited, palette, start_row, rows, colsb, tiles; /* likewise */
  te_arena_layout arenas;
} te_gdb_layout;

enum { BREAKPOINT = 0xCC, NOP = 0x90 };

/* The script has a breakpoint here, and reads the arguments. */
static void meet(request kind, uint64_t first, uint64_t second, uint64_t third) {
  __asm__ volatile("" : : "r"(kind), "r"(first), "r"(second), "r"(third) : "memory");
}

/* After an execve, gdb runs the loader up to here. It is the loader's only exported name. */
__attribute__((visibility("default"))) void te_gdb_arrive(void);
void te_gdb_arrive(void) {
  __asm__ volatile("nop" : : : "memory");
}

/* No compiler sees through these, so the calls are real ones. */
static __typeof__(meet) *volatile const meeting_place = meet;
static __typeof__(te_gdb_arrive) *volatile const arrival = te_gdb_arrive;

bool te_gdb_listens(void) {
  return *(const volatile uint8_t *)te_pointer((uint64_t)meeting_place) == BREAKPOINT;
}

static uint64_t mask_trap(uint64_t how) {
  const uint64_t trap = TE_SIGNAL_BIT(SIGTRAP);
  uint64_t old = 0;
  TE_SYSTEM(rt_sigprocmask, how, te_address(&trap), te_address(&old), sizeof old);
  return old & trap;
}

/* SIGTRAP is unblocked for the call: at a breakpoint that is hit with it blocked, the kernel resets the
 * program's handler. */
static bool ask(request kind, uint64_t first, uint64_t second, uint64_t third) {
  if (!te_gdb_listens()) return false;
  const bool was_blocked = mask_trap(SIG_UNBLOCK);
  meeting_place(kind, first, second, third);
  if (was_blocked) mask_trap(SIG_BLOCK);
  return true;
}

/* gdb takes the SIGTRAP of this execve for the program's start, so it is kept pending until then. */
void te_gdb_wrap(const te_invocation *invocation) {
  mask_trap(SIG_BLOCK);
  TE_SYSTEM(execve, te_address(invocation->name), te_address(invocation->arguments),
            te_address(invocation->environment));
  te_fatal(0, "the loader cannot be started");
}

static bool was_wrapped(void) {
  return te_runtime.options.gdb && (te_pending_signals() & TE_SIGNAL_BIT(SIGTRAP));
}

void te_gdb_start(te_exec_thread *thread, const te_loaded_file *program, bool is_described) {
  te_gdb_layout = (struct te_gdb_layout){MAGIC,
                                         is_described,
                                         (uint64_t)meeting_place,
                                         (uint64_t)te_signal_entry,
                                         TE_RUNTIME_STACK,
                                         te_address(te_runtime.executable),
                                         program->bias,
                                         program->entry,
                                         program->segments,
                                         program->segment_count,
                                         offsetof(te_exec_thread, frame.registers),
                                         offsetof(te_exec_thread, resume),
                                         offsetof(te_exec_thread, tiles.started),
                                         offsetof(te_exec_thread, tiles.inherited),
                                         offsetof(te_exec_thread, machine.state.amx.config.palette),
                                         offsetof(te_exec_thread, machine.state.amx.config.start_row),
                                         offsetof(te_exec_thread, machine.state.amx.config.rows),
                                         offsetof(te_exec_thread, machine.state.amx.config.colsb),
                                         offsetof(te_exec_thread, machine.state.amx.tiles),
                                         te_describe_arenas()};
  if (!is_described) _r_debug.r_map = NULL; /* or gdb would take the loader's libraries for the program's */
  arrival();
  if (!was_wrapped()) return;
  te_raise_fault(thread, thread->resume, &(te_signal_fault){.info.si_signo = SIGTRAP});
  thread->signals.stage = TE_FAULT_START;
}

void te_gdb_correct_code(uint64_t address, uint8_t *bytes, size_t size) {
  if (te_gdb_listens() && memchr(bytes, BREAKPOINT, size)) ask(COPY, address, te_address(bytes), size);
}

/* The kernel reads it, since the signal handler must not fault. */
static bool breaks_at(uint64_t address) {
  uint8_t first = 0;
  const struct iovec local = {&first, 1}, remote = {te_pointer(address), 1};
  if (te_gdb_listens())
    TE_SYSTEM(process_vm_readv, (uint64_t)TE_SYSTEM(gettid, 0), te_address(&local), 1, te_address(&remote),
              1);
  return first == BREAKPOINT;
}

bool te_gdb_write_code(uint64_t address, const uint8_t *bytes, size_t size) {
  return breaks_at(address) && ask(COPY, te_address(bytes), address, size);
}

/* gdb takes one step from where the script puts a thread before it looks: that is what the NOP is for. */
void te_gdb_emit_header(te_emitter *emitter, uint64_t pc, uint64_t end) {
  if (!te_runtime.options.gdb) return;
  te_emit_64(emitter, MAGIC);
  te_emit_64(emitter, end);
  te_map_pc(emitter, pc);
  TE_EMIT(emitter, NOP);
}

/* SIGSYS comes after its instruction, so that is where gdb waits. */
uint64_t te_gdb_way_to(const te_exec_thread *thread, uint64_t pc, uint64_t entry) {
  if (thread->signals.trapped.info.si_signo == SIGSYS || !breaks_at(pc)) return entry;
  return ask(REDIRECT, pc, entry - te_runtime.options.gdb, 0) ? pc : entry;
}

/* The kernel carries 48 bytes of a siginfo_t, and no owned signal uses the last eight. All that is known of
 * the signal travels with it, since the user may discard it, or call a function of the program first. */
typedef struct mark {
  uint32_t magic;
  uint16_t trap_number, error_code;
} mark;

static uint8_t *mark_in(siginfo_t *info) {
  return (uint8_t *)info + 48 - sizeof(mark);
}

/* gdb takes a SIGILL or SIGSEGV at one of its breakpoints for that breakpoint. The script lifts the user's.
 * One that is left is gdb's own, which waits to step the instruction again, and so will see the fault itself.
 */
bool te_gdb_show(te_exec_thread *thread, const te_signal_fault *signal, uint64_t pc) {
  const int32_t number = signal->info.si_signo;
  if (!(TE_SIGNAL_BIT(number) & TE_OWNED_MASK)) return false;
  const bool has_seen = thread->signals.is_repeated && thread->signals.repeated_pc == pc;
  thread->signals.is_repeated = false;
  if (has_seen) ask(SHOWN, 0, 0, 0);
  if (has_seen || !ask(SHOW, (uint64_t)number, pc, 0)) return false;
  thread->signals.repeated_pc = pc;
  thread->signals.is_repeated =
      (number == SIGILL || number == SIGSEGV) && signal->info.si_code > 0 && breaks_at(pc);
  if (thread->signals.is_repeated) return true;
  siginfo_t info = signal->info;
  const mark made = {(uint32_t)MAGIC, (uint16_t)signal->trap_number, (uint16_t)signal->error_code};
  memcpy(mark_in(&info), &made, sizeof made);
  te_queue_signal(&info);
  return true;
}

bool te_gdb_has_shown(te_signal_fault *signal) {
  mark found;
  memcpy(&found, mark_in(&signal->info), sizeof found);
  if (found.magic != (uint32_t)MAGIC || !(TE_SIGNAL_BIT(signal->info.si_signo) & TE_OWNED_MASK)) return false;
  memset(mark_in(&signal->info), 0, sizeof found);
  signal->trap_number = found.trap_number;
  signal->error_code = found.error_code;
  ask(SHOWN, 0, 0, 0);
  return true;
}

void te_gdb_expect_death(void) {
  ask(DEATH, 0, 0, 0);
}

void te_gdb_show_crash(int32_t number) {
  if (TE_SIGNAL_BIT(number) & TE_OWNED_MASK) ask(SHOW, (uint64_t)number, 0, 0);
}
