/* Which bytes of a buffer are undefined. */
#ifndef TE_TRACE_SHADOW_H
#define TE_TRACE_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

enum { TE_SHADOW_PIECE = 64 };

/* It takes memory only once a byte differs from how the buffer began. */
typedef struct te_shadow {
  uint64_t size;
  bool began_undefined;
  uint64_t *changed; /* a bit for each byte, or NULL */
} te_shadow;

/* Bit i of a mask stands for the byte at offset + i. `size` is at most TE_SHADOW_PIECE, and the bytes lie in
 * the buffer. */
uint64_t te_shadow_get(const te_shadow *shadow, uint64_t offset, uint32_t size);

/* False when out of memory. */
bool te_shadow_set(te_shadow *shadow, uint64_t offset, uint32_t size, uint64_t undefined);

/* Makes the first `size` bytes as they began. It may do the same to a few more. */
void te_shadow_reset(te_shadow *shadow, uint64_t size);

#endif
