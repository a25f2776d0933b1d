/* An append-only store of bytes that moves to a temporary file once it is large. */
#ifndef TE_DEBUG_TIMELINE_SPOOL_H
#define TE_DEBUG_TIMELINE_SPOOL_H

#include "base/error.h"
#include <stddef.h>
#include <stdint.h>

/* All zero is empty. The first failure is kept: after it appends are lost and reads give zeros. */
typedef struct te_spool {
  uint64_t size;
  uint64_t filed; /* the bytes before this offset are in the file, the rest in `tail` */
  int file;       /* open when `filed` is not 0 */
  uint8_t *tail;
  size_t tail_capacity;
  uint8_t *window; /* a cached piece of the file */
  uint64_t window_start, window_size;
  int failure; /* an errno value */
} te_spool;

void te_spool_append(te_spool *spool, const void *bytes, size_t size);
void te_spool_read(te_spool *spool, uint64_t offset, void *into, size_t size);

/* False, with the reason, if anything has failed. */
bool te_spool_check(const te_spool *spool, te_error *error);
void te_spool_free(te_spool *spool);

#endif
