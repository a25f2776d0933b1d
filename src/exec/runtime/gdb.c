/* The runtime's side of --gdb. */
#include "exec/runtime/gdb.h"
#include "exec/runtime/access.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/signals.h"
#include <string.h>
#include <sys/uio.h>

/* tileemu_gdb.py has the same numbers. */
#define MAGIC UINT64_C(0x21756D65656C6974)
typedef enum request { LAYOUT, LIFT, COPY, REDIRECT, FAULT, DEATH, PROBE } request;

enum { BREAKPOINT = 0xCC, NOP = 0x90 };

/* The dynamic linker's empty function for debuggers: the only one that gdb knows of this early. */
static void (*meeting_place)(uint64_t magic, request kind, uint64_t, uint64_t, uint64_t,
                             volatile bool *heard);

/* SIGTRAP is unblocked for the call: at a breakpoint that is hit with it blocked, the kernel resets the
 * program's handler. */
static bool ask(request kind, uint64_t first, uint64_t second, uint64_t third) {
  if (!meeting_place) return false;
  const uint64_t trap = TE_SIGNAL_BIT(SIGTRAP);
  uint64_t mask = 0;
  volatile bool heard = false;
  TE_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, te_address(&trap), te_address(&mask), sizeof mask);
  meeting_place(MAGIC, kind, first, second, third, &heard);
  if (mask & trap) TE_SYSTEM(rt_sigprocmask, SIG_BLOCK, te_address(&trap), 0, sizeof trap);
  return heard;
}

void te_gdb_start(te_exec_thread *thread) {
  const uint64_t layout[] = {(uint64_t)te_signal_entry,
                             TE_RUNTIME_STACK,
                             offsetof(te_exec_thread, frame.registers),
                             offsetof(te_exec_thread, scratch.call),
                             offsetof(te_gate_call, pc),
                             offsetof(te_gate_call, here),
                             offsetof(te_exec_thread, tiles.started),
                             offsetof(te_exec_thread, tiles.inherited),
                             offsetof(te_exec_thread, machine.state.amx.config.palette),
                             offsetof(te_exec_thread, machine.state.amx.config.start_row),
                             offsetof(te_exec_thread, machine.state.amx.config.rows),
                             offsetof(te_exec_thread, machine.state.amx.config.colsb),
                             offsetof(te_exec_thread, machine.state.amx.tiles)};
  if (!te_runtime.options.gdb) return;
  (void)thread;
  if (!ask(LAYOUT, te_address(layout), 0, 0)) meeting_place = NULL;
}

void te_gdb_correct_code(uint64_t address, uint8_t *bytes, size_t size) {
  if (meeting_place && memchr(bytes, BREAKPOINT, size)) ask(COPY, address, te_address(bytes), size);
}

static bool breaks_at(uint64_t address) {
  uint8_t first = 0;
  return meeting_place && te_access_read(address, &first, 1) && first == BREAKPOINT;
}

bool te_gdb_write_code(uint64_t address, const uint8_t *bytes, size_t size) {
  return breaks_at(address) && ask(COPY, te_address(bytes), address, size);
}

/* gdb takes one step from where the script puts a thread before it looks: that is what the NOP is for. */
void te_gdb_emit_header(te_emitter *emitter, uint64_t pc, uint64_t end) {
  if (!meeting_place) return;
  te_emit_64(emitter, MAGIC);
  te_emit_64(emitter, end);
  te_map_pc(emitter, pc);
  TE_EMIT(emitter, NOP);
}

uint64_t te_gdb_way_to(uint64_t pc, uint64_t entry) {
  return breaks_at(pc) && ask(REDIRECT, pc, entry - 1, 0) ? pc : entry;
}

void te_gdb_expect_fault(int32_t number) {
  if (number == SIGILL) ask(FAULT, 0, 0, 0);
}

void te_gdb_expect_death(int32_t number) {
  ask(DEATH, (uint64_t)number, 0, 0);
}

/* Has the kernel try the access, which raises no signal. A write puts back the bytes that were there. */
static bool is_present(const te_footprint *rows, te_access access) {
  te_tile copy;
  struct iovec remote[TE_TILE_ROWS];
  uint32_t count = 0;
  uint64_t tried_page = 0;
  for (uint32_t row = 0; row < rows->rows; row++) { /* a row in a page that has been tried is left out */
    const uint64_t address = te_row_address(rows, row), last_page = te_page_of(address + rows->row_bytes - 1);
    if (row > 0 && te_page_of(address) == tried_page && last_page == tried_page) continue;
    remote[count++] = (struct iovec){te_pointer(address), rows->row_bytes};
    tried_page = last_page;
  }
  const struct iovec local = {&copy, (size_t)count * rows->row_bytes};
  const uint64_t self = (uint64_t)TE_SYSTEM(gettid, 0), size = local.iov_len;
  const uint64_t arguments[6] = {self, te_address(&local), 1, te_address(remote), count};
  return (uint64_t)te_system_call(SYS_process_vm_readv, arguments) == size &&
         (access != TE_ACCESS_WRITE || (uint64_t)te_system_call(SYS_process_vm_writev, arguments) == size);
}

static uint8_t *map_rows(void *context, const te_footprint *rows, te_access access) {
  (void)context;
  return is_present(rows, access) ? te_pointer(rows->address) : NULL;
}

/* Only a real fault gives the details that the program's handler is owed. */
static bool begin_probe(uint64_t address, uint32_t size, te_access access) {
  return !is_present(&(te_footprint){address, 0, 1, size}, access) && ask(PROBE, true, 0, 0);
}

static bool read_row(void *context, uint64_t address, void *into, uint32_t size) {
  (void)context;
  const bool probing = begin_probe(address, size, TE_ACCESS_READ), done = te_access_read(address, into, size);
  if (probing) ask(PROBE, false, 0, 0);
  return done;
}

static bool write_row(void *context, uint64_t address, const void *from, uint32_t size) {
  (void)context;
  const bool probing = begin_probe(address, size, TE_ACCESS_WRITE),
             done = te_access_write(address, from, size);
  if (probing) ask(PROBE, false, 0, 0);
  return done;
}

const te_memory te_gdb_memory = {.map = map_rows, .read = read_row, .write = write_row};
