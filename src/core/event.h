/* What one step did, or why the hardware would refuse it. Codes and numbers only: report/ has the words. */
#ifndef TE_CORE_EVENT_H
#define TE_CORE_EVENT_H

#include "core/memory.h"
#include "core/op.h"

/* The rule that was broken, and what te_fault.values then holds. */
typedef enum te_rule {
  TE_RULE_NONE,
  TE_RULE_FEATURE,          /* te_feature, tileemu_target */
  TE_RULE_ENCODING,         /* te_encoding_error */
  TE_RULE_XCR0,             /* tile state is not enabled */
  TE_RULE_XFD,              /* tile data is disabled */
  TE_RULE_PALETTE,          /* palette */
  TE_RULE_CONFIG_RESERVED,  /* byte offset, its value */
  TE_RULE_CONFIG_ROWS,      /* tile, rows, colsb */
  TE_RULE_CONFIG_COLSB,     /* tile, rows, colsb */
  TE_RULE_CONFIG_HALF_ZERO, /* tile, rows, colsb */
  TE_RULE_UNCONFIGURED,
  TE_RULE_TILE_NUMBER,   /* tile */
  TE_RULE_TILE_EMPTY,    /* tile */
  TE_RULE_TILE_WIDTH,    /* tile, colsb */
  TE_RULE_START_ROW,     /* tile, start_row, rows */
  TE_RULE_SAME_TILE,     /* tile */
  TE_RULE_SHAPE_ROWS,    /* rows of C, rows of A */
  TE_RULE_SHAPE_COLUMNS, /* colsb of C, colsb of B */
  TE_RULE_SHAPE_DEPTH,   /* colsb of A, rows of B */
  TE_RULE_MEMORY,        /* address of the row, its bytes, row number, te_access */
  TE_RULE_XE,            /* te_xe_rule, and three values of that rule's own */
  TE_RULE_COUNT
} te_rule;

typedef struct te_fault {
  tileemu_status kind; /* TILEEMU_OK when the op completed */
  te_rule rule;
  uint64_t values[4];
} te_fault;

/* Legal, but an observer may care. */
typedef enum te_note {
  TE_NOTE_SAME_CONFIG = 1 << 0,   /* LDTILECFG loaded what was there already */
  TE_NOTE_SURFACE_RULE = 1 << 1,  /* a 2D block broke a surface rule */
  TE_NOTE_DOT_OVERFLOW = 1 << 2,  /* an AccSat overflowed before its accumulator was added */
  TE_NOTE_LANES_COLLIDE = 1 << 3, /* lanes scattered different values to one byte */
  TE_NOTE_OUTSIDE_MATRIX = 1 << 4 /* a tile of local memory reaches outside its matrix */
} te_note;

enum { TE_MAX_FOOTPRINTS = 32, TE_CONFIG_BYTES = 64 };

typedef struct te_event {
  const te_op *op;
  te_fault fault;
  uint32_t notes; /* te_note bits */
  uint32_t macs;
  uint32_t bytes;     /* of tile or block data moved, before a fault too */
  uint32_t first_row; /* the tile row that the first footprint starts at */
  te_access access;
  bool local; /* the footprints are offsets into shared local memory */
  uint32_t footprint_count;
  te_amx_use amx; /* after a fault it is empty, unless a page fault stopped a tile load or store part way */
  te_footprint footprints[TE_MAX_FOOTPRINTS]; /* what was really accessed: clipped, or up to a fault */
  uint8_t config[TE_CONFIG_BYTES];            /* what LDTILECFG read, valid or not, or STTILECFG wrote */
  te_xe_effects xe;                           /* Xe instructions only */
} te_event;

/* Records a fault, and returns false so that a validator can return it. */
static inline bool te_raise(te_event *event, te_fault fault) {
  event->fault = fault;
  return false;
}

#endif
