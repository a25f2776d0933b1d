/* The names that a text trace defines. */
#ifndef TE_TEXT_SYMBOLS_H
#define TE_TEXT_SYMBOLS_H

#include "base/map.h"
#include "text/program.h"
#include "text/scanner.h"

typedef enum te_symbol_kind {
  TE_SYMBOL_NONE,
  TE_SYMBOL_VALUE,
  TE_SYMBOL_BUFFER,
  TE_SYMBOL_SURFACE
} te_symbol_kind;

typedef enum te_surface_part {
  TE_SURFACE_PART_BASE,
  TE_SURFACE_PART_WIDTH,
  TE_SURFACE_PART_HEIGHT,
  TE_SURFACE_PART_PITCH,
  TE_SURFACE_PART_COUNT
} te_surface_part;

typedef struct te_symbol {
  te_symbol_kind kind; /* NONE once its loop has ended */
  uint32_t line;
  uint64_t depth;                              /* of loops around its definition */
  te_expression values[TE_SURFACE_PART_COUNT]; /* the first is a value's own, or a buffer's address */
  uint64_t size, rows, columns;                /* of a buffer */
  tileemu_type type;
} te_symbol;

/* All zero is empty. */
typedef struct te_symbols {
  te_map map;
  struct te_symbol_entry *scoped; /* those defined inside loops, the latest first */
  uint64_t bytes;
} te_symbols;

const te_symbol *te_symbols_find(const te_symbols *symbols, te_word name);

/* Replaces any symbol of that name. False when out of memory. */
bool te_symbols_put(te_symbols *symbols, te_word name, te_symbol symbol);

/* Forgets what was defined inside more than `depth` loops. */
void te_symbols_leave(te_symbols *symbols, uint64_t depth);
void te_symbols_free(te_symbols *symbols);

#endif
