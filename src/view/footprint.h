/* The part of memory that a load or store touches, within the matrix that it belongs to. */
#ifndef TE_VIEW_FOOTPRINT_H
#define TE_VIEW_FOOTPRINT_H

#include "debug/timeline/origin.h"

typedef struct te_cells {
  int64_t row, column, rows, columns;
} te_cells;

typedef struct te_memory_window {
  uint64_t number; /* of the instruction; 0 if there is none */
  te_op op;
  te_grid matrix;
  bool guessed;        /* a recording does not say where its matrices start and end */
  te_cells shown;      /* it can reach outside the matrix */
  te_cells block;      /* what a 2D block asks for */
  te_footprint wanted; /* what a tile asks for */
  uint32_t touched_count;
  te_footprint touched[TE_MAX_FOOTPRINTS];
  uint32_t bytes, clipped_bytes;
} te_memory_window;

typedef enum te_cell_kind { TE_CELL_OUTSIDE, TE_CELL_PLAIN, TE_CELL_TOUCHED, TE_CELL_CLIPPED } te_cell_kind;

/* The timeline ends up just after that instruction. */
void te_memory_window_of(te_timeline *timeline, uint64_t number, te_memory_window *window);

te_cell_kind te_memory_cell(const te_memory_window *window, int64_t row, int64_t column);

static inline uint64_t te_cell_address(const te_memory_window *window, int64_t row, int64_t column) {
  return window->matrix.start + (uint64_t)row * window->matrix.pitch +
         (uint64_t)column * (te_types[window->matrix.type].bits / 8U);
}

#endif
