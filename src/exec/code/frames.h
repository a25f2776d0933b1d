/* Finds the function round an address in a module's table of unwind information. */
#ifndef TE_EXEC_CODE_FRAMES_H
#define TE_EXEC_CODE_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

/* A module's .eh_frame_hdr, in an image of its file. All zero is none. */
typedef struct te_frames {
  const uint8_t *table;
  const uint8_t *first, *end; /* of the image; nothing outside it is read */
  int64_t shift;              /* how much further the code is from the table in memory than in the file */
} te_frames;

typedef struct te_function_range {
  const uint8_t *start, *end;
} te_function_range;

/* The last function that starts at or below `address`, which may lie past its end. */
bool te_function_below(const te_frames *frames, const uint8_t *address, te_function_range *function);

#endif
