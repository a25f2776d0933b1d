/* A jump takes five bytes, and a mask instruction may have only four. The jump's last byte is then the first
 * of the next instruction, left as it is, so the jump can reach only one stretch of 16 MiB. A trampoline
 * there leads on. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_TRAMPOLINE_H
#define TE_EXEC_RUNTIME_TRANSLATE_TRAMPOLINE_H

#include <stdint.h>

/* Code that goes to `destination`, at a distance from `origin` whose top byte is `top`. NULL if there is no
 * room there. Needs the lock. */
const uint8_t *te_make_trampoline(uint64_t origin, uint8_t top, const uint8_t *destination);

#endif
