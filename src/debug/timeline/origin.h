/* Where the bytes in a tile or register came from, and what they are for. Any of these may read further into
 * the trace, after which a te_contents must be taken anew. */
#ifndef TE_DEBUG_TIMELINE_ORIGIN_H
#define TE_DEBUG_TIMELINE_ORIGIN_H

#include "debug/timeline/timeline.h"

typedef enum te_origin_kind {
  TE_ORIGIN_START,       /* nothing has written it */
  TE_ORIGIN_SET,         /* a record set it, after `number` instructions */
  TE_ORIGIN_INSTRUCTION, /* instruction `number` computed or zeroed it */
  TE_ORIGIN_MEMORY,      /* a load or store moved it, as with the three below */
  TE_ORIGIN_LOCAL,
  TE_ORIGIN_CLIPPED,
  TE_ORIGIN_PADDING
} te_origin_kind;

typedef struct te_origin {
  te_origin_kind kind;
  uint64_t number, address;
} te_origin;

static inline bool te_origin_has_address(te_origin origin) {
  return origin.kind == TE_ORIGIN_MEMORY || origin.kind == TE_ORIGIN_LOCAL;
}

static inline bool te_origin_is_transfer(te_origin origin) {
  return te_origin_has_address(origin) || origin.kind == TE_ORIGIN_CLIPPED ||
         origin.kind == TE_ORIGIN_PADDING;
}

enum { TE_ORIGIN_TEXT_SIZE = 64 };

/* "a+64", "0x7f00", "clipped" or "#7". Returns `out`. */
const char *te_origin_text(te_origin origin, const te_guest *guest, char out[TE_ORIGIN_TEXT_SIZE]);

/* `byte` is an offset into te_state, as it is at `moment` on that thread. */
te_origin te_origin_of(te_timeline *timeline, uint32_t thread, te_moment moment, uint64_t byte);

/* Where the load or store that is instruction `number` takes this byte from, or puts it. */
te_origin te_transfer_of(te_timeline *timeline, uint64_t number, uint64_t byte);

/* The store that last wrote to an address before now, and the byte of te_state that it took. 0 if none did.
 */
uint64_t te_last_store(te_timeline *timeline, te_space space, uint64_t address, uint64_t *byte);

/* How a byte is best shown. Loads move untyped bytes, so the multiply that uses them decides. */
typedef struct te_reading {
  te_grid whole;     /* all that was written along with it; may be empty */
  te_grid operand;   /* the operand of `multiply` that holds it; may be empty */
  uint64_t multiply; /* that made it or will use it, or 0 */
  char role;         /* 'A', 'B' or 'C' in that multiply */
  tileemu_type type;
} te_reading;

te_reading te_reading_of(te_timeline *timeline, uint32_t thread, uint64_t byte);

/* A run of Xe registers that were written together. */
typedef struct te_held {
  te_grid grid;
  te_reading reading;
  te_moment since;
} te_held;

/* All that a thread's registers hold, from r0 up. Returns the count. */
uint32_t te_held_registers(te_timeline *timeline, uint32_t thread, te_held held[TE_GRF_MAX]);

#endif
