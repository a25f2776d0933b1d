/* What the visualizer shows of one moment, gathered from the timeline. Nothing here draws. */
#ifndef TE_VIEW_MODEL_H
#define TE_VIEW_MODEL_H

#include "debug/timeline/explain.h"
#include "debug/timeline/source_text.h"
#include "view/footprint.h"
#include "view/profile/model.h"

/* On Xe, the map of the register file takes the place of two cards. */
enum { TE_CARDS = 8, TE_XE_CARDS = 6, TE_OVERVIEW_BUCKETS = 388 };

/* A tile, or a run of Xe registers. */
typedef struct te_card {
  te_grid grid;
  te_reading reading;
} te_card;

/* The multiply that the current instruction is, feeds or follows. */
typedef struct te_stage {
  te_state inputs, outputs; /* around the multiply if it has run; otherwise both are the present */
  uint64_t number;          /* 0 if there is none */
  te_operands operands;
} te_stage;

typedef enum te_area { TE_AREA_NONE, TE_AREA_CARDS, TE_AREA_A, TE_AREA_B, TE_AREA_C, TE_AREA_MEMORY } te_area;

/* One element. In the memory area its row and column are signed. */
typedef struct te_spot {
  te_area area;
  te_grid grid;
  uint64_t row, column;
} te_spot;

/* The row or column that the focus lies in. */
typedef struct te_neighbours {
  bool is_column;
  uint32_t count, own;
  double values[TE_MAX_TERMS];
} te_neighbours;

/* Some actions share another's colour, and its band in the overview. */
static inline te_op_action te_action_shown(te_op_action action) {
  if (action == TE_ACTION_STORE_CONFIG) return TE_ACTION_CONFIGURE;
  return action == TE_ACTION_DOT ? TE_ACTION_MOVE : action;
}

typedef struct te_bucket {
  uint32_t actions[TE_ACTION_COUNT];
  uint32_t marks, thread;
} te_bucket;

/* Needs 64-byte alignment. */
typedef struct te_view {
  te_state before, after; /* the current instruction's thread, around it */
  te_stage stage;
  te_timeline *timeline;
  te_source_text source;
  uint64_t count;  /* of instructions */
  uint64_t number; /* the current one, which has just run; 0 before the first */
  uint32_t thread;
  bool is_xe, shows_b; /* for a multiply, the memory of B rather than of A */

  te_grid written;
  uint32_t card_count;
  te_card cards[TE_CARDS];
  char register_roles[TE_GRF_MAX]; /* 'A', 'B', 'C', '-' for other data, or 0 if never written */
  te_memory_window memory;

  te_spot focus; /* what the inspector tells of */
  uint64_t focus_bits;
  te_origin focus_origin;
  te_neighbours neighbours;
  bool explained; /* the focus is a result of the stage's multiply */
  te_explanation explanation;

  bool shows_profile;
  te_timed_trace *timed; /* once the profile has been shown */

  uint32_t bucket_count;
  te_bucket buckets[TE_OVERVIEW_BUCKETS];
} te_view;

/* Reads the whole trace. The timeline stays the caller's. NULL when out of memory. */
te_view *te_view_create(te_timeline *timeline);
void te_view_destroy(te_view *view);

/* Shows the state after instruction `number`, with the focus on its most telling element. */
void te_view_go(te_view *view, uint64_t number);

/* Moves the focus. A spot with no area takes it back to where te_view_go puts it. */
void te_view_focus(te_view *view, te_spot spot);

/* Turns to the profile page or away from it. False when out of memory. */
bool te_view_show_profile(te_view *view, bool shown);

typedef enum te_search {
  TE_SEARCH_PROBLEM,
  TE_SEARCH_MULTIPLY,
  TE_SEARCH_SAME_THREAD,
  TE_SEARCH_OTHER_THREAD
} te_search;

/* The nearest such instruction in a direction, or the current one if there is none. */
uint64_t te_view_search(const te_view *view, te_search what, bool backward);

static inline uint64_t te_state_element(const te_state *state, const te_grid *grid, uint64_t row,
                                        uint64_t column) {
  return te_grid_element(grid, (const uint8_t *)state + te_grid_byte(grid, row, column), row, column);
}

#endif
