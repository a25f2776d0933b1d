/* Finds the function round an address in a module's table of unwind information. */
#ifndef TE_EXEC_CODE_FRAMES_H
#define TE_EXEC_CODE_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct te_function_range {
  const uint8_t *start, *end;
} te_function_range;

/* The last function that starts at or below `address`, which may lie past its end. `table` is the loaded
 * .eh_frame_hdr, or NULL. */
bool te_function_below(const uint8_t *table, const uint8_t *address, te_function_range *function);

#endif
