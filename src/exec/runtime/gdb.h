/* The runtime's side of gdb. It makes requests of the scripts in parent/gdb/, which find it through GS.
 *
 * gdb passes the signals that the runtime owns without a word, so one that is really the program's is sent
 * again for gdb to stop at. With --gdb, each emulated instruction is also made to look like a call of a
 * function without source: a block holds one instruction, and a header before it says where that "call"
 * returns. Where no script listens, as in a child that gdb has let go of, no request is made. */
#ifndef TE_EXEC_RUNTIME_GDB_H
#define TE_EXEC_RUNTIME_GDB_H

#include "exec/runtime/load/image.h"
#include "exec/runtime/translate/arena.h"

/* What thread->debugger points to. */
extern struct te_gdb_layout te_gdb_layout;

/* In gdb's exec-wrapper: starts the loader again, by that invocation. */
_Noreturn void te_gdb_wrap(const te_invocation *invocation);

/* Once the program is mapped and thread->resume is its start. `is_described` says whether the kernel has
 * taken its auxiliary vector. */
void te_gdb_start(te_exec_thread *thread, const te_loaded_file *program, bool is_described);

/* Corrects a copy of the program's code for the breakpoints in it. */
void te_gdb_correct_code(uint64_t address, uint8_t *bytes, size_t size);

/* If gdb has a breakpoint there, it makes the patch, or it would put the old byte back later. */
bool te_gdb_write_code(uint64_t address, const uint8_t *bytes, size_t size);

/* Comes just before the entry of a block that stands for the code from `pc` up to `end`. */
void te_gdb_emit_header(te_emitter *emitter, uint64_t pc, uint64_t end);

/* Where to go on after a trap at `pc`, so as to run the block at `entry`. If gdb was stepping, it waits for
 * the signal's handler to return to `pc`, and the script takes the thread on from there. */
uint64_t te_gdb_way_to(const te_exec_thread *thread, uint64_t pc, uint64_t entry);

/* These are for the signal handler. */

/* The signal is the program's own, and the handler will return to `pc`. True if it is to do so at once: the
 * signal then comes again, with gdb watching. */
bool te_gdb_show(te_exec_thread *thread, const te_signal_fault *signal, uint64_t pc);

/* Whether te_gdb_show has sent this signal. If so, it is made what it was then. */
bool te_gdb_has_shown(te_signal_fault *signal);

/* The process is about to be ended by a signal that gdb has already stopped for. */
void te_gdb_expect_death(void);

/* It is about to be ended by a fault in the runtime, which gdb is to stop for. */
void te_gdb_show_crash(int32_t number);

#endif
