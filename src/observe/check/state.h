/* What the checker remembers of one machine. Nothing here holds a pointer, and all zero is the start. */
#ifndef TE_OBSERVE_CHECK_STATE_H
#define TE_OBSERVE_CHECK_STATE_H

#include "observe/findings.h"
#include "observe/spills.h"

/* The result of a multiply, until something reads it. */
typedef struct te_result_state {
  bool unread;
  te_site site;
  te_site useful_site; /* the last multiply into this place whose result was read */
} te_result_state;

/* The garbage in the rows of a result, or in its columns. The masks have a bit for each of these lines. */
typedef struct te_stain {
  uint16_t all;     /* the lines of the tile's shape */
  uint16_t garbage; /* that unwritten memory has gone into */
  uint16_t data;    /* that written values other than zero have gone into */
  uint16_t blank;   /* that some multiply has given garbage and nothing else */
  uint16_t starts;  /* at which another part of a pool may start */
  te_finding cause; /* of the first line with garbage */
} te_stain;

/* All of this is forgotten when the tile is overwritten. */
typedef struct te_tile_history {
  bool unwritten; /* since the configuration zeroed it */
  bool empty;     /* that, or zeroed by an instruction */
  bool loaded;    /* it holds what its last load fetched */
  bool suspect;   /* it may hold the marker in single elements, which depends on their type */
  bool lone;      /* one dword by itself is the marker, or data that equals it */
  bool summed;    /* a multiply has added to it */
  bool stained;   /* its `rows` and `columns` are valid */
  bool at_edge;   /* it shares a factor with an earlier accumulator */
  bool idle;      /* its `unloaded` is valid */
  uint8_t fed;    /* a bit for each accumulator that it has been a factor of */
} te_tile_history;

typedef struct te_tile_state {
  te_tile_history history;
  bool any_undefined;
  uint64_t address;
  int64_t stride;
  te_site load_site;
  te_result_state result;
  uint64_t undefined[TE_TILE_ROWS]; /* a bit for each byte */
  te_stain rows, columns;
  te_finding unloaded; /* of a multiply of empty tiles, which is wrong only if its result is read */
} te_tile_state;

/* The configuration that a module loaded and has not released. */
typedef struct te_config_claim {
  bool held;
  uint64_t module, digest;
  te_site site;
} te_config_claim;

enum { TE_CONFIG_CLAIMS = 4 };

typedef struct te_config_state {
  bool from_memory;         /* the last change was an LDTILECFG */
  bool contested;           /* a module holds a claim to another configuration than this */
  uint64_t address, digest; /* of the 64 bytes */
  uint64_t module;
  te_site site;
  te_config_claim claims[TE_CONFIG_CLAIMS];
} te_config_state;

typedef struct te_amx_check_state {
  te_tile_state tiles[TE_TILES];
  te_config_state config;
  te_recent_stores stores;
} te_amx_check_state;

typedef struct te_register_state {
  bool written;
  uint16_t result_first, result_count; /* the registers of the unread result that this is part of, if any */
  uint64_t load;                       /* the number of the load that filled it, from 1; or 0 */
  te_result_state result;              /* kept in a result's first register */
} te_register_state;

enum { TE_RECENT_LOADS = 64 };

typedef struct te_xe_check_state {
  te_register_state registers[TE_GRF_MAX];
  uint64_t undefined[TE_GRF_MAX]; /* a bit for each byte */
  uint64_t load_count;
  te_op loads[TE_RECENT_LOADS]; /* by number, modulo the size */
  bool near_unsigned_limit;     /* the accumulator of the DPAS under way */
} te_xe_check_state;

typedef struct te_check_state {
  te_amx_check_state amx;
  te_xe_check_state xe;
} te_check_state;

#endif
