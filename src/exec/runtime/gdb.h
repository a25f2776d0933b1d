/* The runtime's side of --gdb. It makes requests of tileemu_gdb.py, which runs in gdb.
 *
 * gdb is made to see each emulated instruction as a call of a function without source: a block holds one
 * instruction, and a header before it tells the script's unwinder where that "call" returns. Without --gdb,
 * and in a child that gdb has let go of, these functions change nothing. */
#ifndef TE_EXEC_RUNTIME_GDB_H
#define TE_EXEC_RUNTIME_GDB_H

#include "exec/runtime/translate/arena.h"

/* Tells the script where things are in a thread's state. */
void te_gdb_start(te_exec_thread *thread);

/* Corrects a copy of the program's code for the breakpoints in it. */
void te_gdb_correct_code(uint64_t address, uint8_t *bytes, size_t size);

/* If gdb has a breakpoint there, it makes the patch, or it would put the old byte back later. */
bool te_gdb_write_code(uint64_t address, const uint8_t *bytes, size_t size);

/* Comes just before the entry of a block that stands for the code from `pc` up to `end`. */
void te_gdb_emit_header(te_emitter *emitter, uint64_t pc, uint64_t end);

/* Where to go on after a trap at `pc`, so as to run the block at `entry`. If gdb was stepping, it waits for
 * the signal's handler to return to `pc`, and the script takes the thread on from there. */
uint64_t te_gdb_way_to(uint64_t pc, uint64_t entry);

/* The signal is about to be sent for a real fault, which gdb should stop at though it is SIGILL; or again, to
 * end the process, which gdb has already stopped for. */
void te_gdb_expect_fault(int32_t number);
void te_gdb_expect_death(int32_t number);

/* te_program_memory, but gdb does not see the faults by which the runtime finds that memory is missing. */
extern const te_memory te_gdb_memory;

#endif
