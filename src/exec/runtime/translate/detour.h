/* SYSCALL is too short for a jump, and a trap at each would be slow. So a call that is made often gets a
 * detour: a way from its code into its translation. The call still traps for a thread that comes to it
 * otherwise. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_DETOUR_H
#define TE_EXEC_RUNTIME_TRANSLATE_DETOUR_H

#include <stdint.h>

/* The MOV of that number into EAX from which the code runs straight on to the call at `pc`, or 0. Needs the
 * lock. */
uint64_t te_find_number_move(uint64_t pc, uint64_t number);

/* Padding after the call that a short jump can reach and that has room for a long one, or 0. Needs the lock.
 */
uint64_t te_find_padding(uint64_t pc);

/* The address of the call, if `pc` is that of the jump in its padding; otherwise `pc`. Takes the lock. */
uint64_t te_before_detour(uint64_t pc);

#endif
