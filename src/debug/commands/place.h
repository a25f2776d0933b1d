/* Places: the tiles, registers and memory that a user names, as in "tmm0[3,5] f32". */
#ifndef TE_DEBUG_COMMANDS_PLACE_H
#define TE_DEBUG_COMMANDS_PLACE_H

#include "debug/timeline/origin.h"
#include "text/scanner.h"

typedef struct te_range {
  uint64_t first, count;
} te_range;

typedef struct te_place {
  te_grid grid;
  te_range rows, columns; /* the part that is meant */
  bool indexed;           /* the user chose that part */
  te_reading reading;     /* of a tile or register */
} te_place;

typedef struct te_place_rules {
  bool whole_tiles;       /* a tile has its greatest shape, whatever is configured */
  uint64_t default_count; /* of elements at a bare address */
} te_place_rules;

/* Parses the rest of the line, for a thread at the timeline's moment. */
bool te_parse_place(te_timeline *timeline, uint32_t thread, te_scanner *in, te_place_rules rules,
                    te_place *place);

/* "tmm0[3,5]", or "a[7]" in a grid of one row. */
void te_print_element_name(FILE *out, const te_guest *guest, const te_grid *grid, uint64_t row,
                           uint64_t column);

/* "1.5 (0x3fc00000)". */
void te_print_value(FILE *out, tileemu_type type, uint64_t bits);

#endif
