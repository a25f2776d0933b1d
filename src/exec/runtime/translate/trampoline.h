/* A jump takes five bytes, but a mask instruction may have only four, and one of APX three. The jump then
 * ends in the bytes after it, left as they are, so it can reach only one stretch of 16 MiB or 64 KiB. A
 * trampoline there leads on. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_TRAMPOLINE_H
#define TE_EXEC_RUNTIME_TRANSLATE_TRAMPOLINE_H

#include <stdint.h>

/* Code in that stretch which goes to `destination`. NULL if there is no room there. Needs the lock. */
const uint8_t *te_make_trampoline(uint64_t start, uint64_t size, const uint8_t *destination);

#endif
