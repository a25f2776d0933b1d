/* Gathers what the visualizer shows. Every function leaves the timeline at the view's own moment. */
#include "view/model.h"
#include <math.h>

/* How far the stage looks for a multiply when the current instruction has nothing to do with one. */
enum { STAGE_REACH = 256 };

static te_moment moment_of(const te_view *view) {
  return view->number ? te_after(view->number) : te_before(1);
}

static const te_machine *machine_at(te_view *view, te_moment moment) {
  te_timeline_seek(view->timeline, moment);
  return te_timeline_contents(view->timeline, view->thread).machine;
}

static bool touches_memory(const te_view *view, uint64_t number) {
  if (!number) return false;
  const te_op_action action = te_timeline_info(view->timeline, number)->action;
  return action == TE_ACTION_LOAD || action == TE_ACTION_STORE || action == TE_ACTION_PREFETCH;
}

static te_grid shown_grid(te_grid grid, const te_reading *reading) {
  if (reading->role != 'B' || grid.pack > 1) return grid;
  const te_grid unpacked = te_grid_unpacked(grid);
  return unpacked.rows ? unpacked : grid;
}

static void gather_tiles(te_view *view) {
  view->card_count = TE_TILES;
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    te_card *card = &view->cards[tile];
    card->reading = te_reading_of(view->timeline, view->thread, TE_TILES_OFFSET + tile * sizeof(te_tile));
    card->grid = shown_grid(te_tile_grid(&view->after.amx.config, tile, card->reading.type), &card->reading);
  }
}

/* The runs that were written last, in the order of their registers. */
static void gather_registers(te_view *view) {
  te_held held[TE_GRF_MAX];
  const uint32_t count = te_held_registers(view->timeline, view->thread, held);
  view->card_count = 0;
  memset(view->register_roles, 0, sizeof view->register_roles);
  for (uint32_t i = 0; i < count; i++) {
    memset(view->register_roles + (held[i].grid.start - TE_GRF_OFFSET) / TE_GRF_BYTES,
           held[i].reading.role ? held[i].reading.role : '-',
           (te_grid_span(&held[i].grid) + TE_GRF_BYTES - 1) / TE_GRF_BYTES);
    uint32_t newer = 0;
    for (uint32_t j = 0; j < count; j++) newer += held[j].since > held[i].since;
    if (newer < TE_XE_CARDS && view->card_count < TE_XE_CARDS)
      view->cards[view->card_count++] =
          (te_card){shown_grid(held[i].grid, &held[i].reading), held[i].reading};
  }
}

static uint64_t nearby_multiply(const te_view *view) {
  for (uint64_t distance = 1; distance < STAGE_REACH; distance++) {
    const uint64_t candidates[] = {view->number + distance, view->number - distance};
    for (uint32_t i = 0; i < 2; i++)
      if (candidates[i] - 1 < view->count &&
          te_timeline_info(view->timeline, candidates[i])->action == TE_ACTION_MULTIPLY &&
          te_timeline_instruction(view->timeline, candidates[i])->thread == view->thread)
        return candidates[i];
  }
  return 0;
}

static uint64_t choose_multiply(te_view *view, const te_spot *spot) {
  if (spot->area == TE_AREA_CARDS) {
    const uint64_t byte = te_grid_byte(&spot->grid, spot->row, spot->column);
    const uint64_t own = te_reading_of(view->timeline, view->thread, byte).multiply;
    if (own) return own;
  }
  if (view->number && te_timeline_info(view->timeline, view->number)->action == TE_ACTION_MULTIPLY)
    return view->number;
  const uint64_t used =
      view->written.rows ? te_reading_of(view->timeline, view->thread, view->written.start).multiply : 0;
  return used ? used : nearby_multiply(view);
}

static void set_stage(te_view *view, uint64_t number) {
  te_stage *stage = &view->stage;
  stage->number = number;
  stage->operands = (te_operands){0};
  if (!number) return;
  const te_op op = te_timeline_op(view->timeline, number);
  const bool has_run = number <= view->number;
  const te_machine *machine = machine_at(view, has_run ? te_before(number) : moment_of(view));
  stage->inputs = machine->state;
  stage->operands = te_operands_of(machine, &op);
  stage->outputs = has_run ? machine_at(view, te_after(number))->state : stage->inputs;
  te_timeline_seek(view->timeline, moment_of(view));
}

/* The first NaN or infinity among the changed elements, or else the greatest of them. */
static te_spot telling_spot(te_area area, const te_grid *grid, const te_state *before,
                            const te_state *after) {
  te_spot best = {grid->rows ? area : TE_AREA_NONE, *grid, 0, 0};
  double greatest = 0;
  for (uint64_t row = 0; row < grid->rows; row++)
    for (uint64_t column = 0; column < grid->columns; column++) {
      const uint64_t old = te_state_element(before, grid, row, column);
      const uint64_t now = te_state_element(after, grid, row, column);
      const double value = te_to_double(grid->type, now);
      const double size = isfinite(value) ? fabs(value) : INFINITY;
      if (old == now || size <= greatest) continue;
      greatest = size;
      best.row = row;
      best.column = column;
    }
  return best;
}

static te_spot default_spot(const te_view *view) {
  const te_stage *stage = &view->stage;
  if (!view->written.rows) return (te_spot){.area = TE_AREA_NONE};
  if (stage->number && stage->number <= view->number && view->written.start == stage->operands.data.start)
    return telling_spot(TE_AREA_C, &stage->operands.data, &stage->inputs, &stage->outputs);
  for (uint32_t i = 0; i < view->card_count; i++)
    if (view->cards[i].grid.start == view->written.start)
      return telling_spot(TE_AREA_CARDS, &view->cards[i].grid, &view->before, &view->after);
  return telling_spot(TE_AREA_CARDS, &view->written, &view->before, &view->after);
}

/* B is read down its columns, and all else along its rows. */
static void take_neighbours(te_view *view, const te_state *state) {
  const te_spot *focus = &view->focus;
  te_neighbours *line = &view->neighbours;
  line->is_column = focus->area == TE_AREA_B || focus->grid.pack > 1;
  const uint64_t length = line->is_column ? focus->grid.rows : focus->grid.columns;
  const uint64_t own = line->is_column ? focus->row : focus->column, first = own - own % TE_MAX_TERMS;
  line->count = length - first < TE_MAX_TERMS ? (uint32_t)(length - first) : TE_MAX_TERMS;
  line->own = (uint32_t)(own - first);
  for (uint32_t i = 0; i < line->count; i++)
    line->values[i] = te_to_double(
        focus->grid.type, te_state_element(state, &focus->grid, line->is_column ? first + i : focus->row,
                                           line->is_column ? focus->column : first + i));
}

static void inspect_state(te_view *view) {
  const te_spot *focus = &view->focus;
  const te_stage *stage = &view->stage;
  const bool in_past = focus->area != TE_AREA_CARDS && stage->number <= view->number;
  const bool is_result = focus->area == TE_AREA_C;
  const te_moment moment = !in_past    ? moment_of(view)
                           : is_result ? te_after(stage->number)
                                       : te_before(stage->number);
  const te_state *state = !in_past ? &view->after : is_result ? &stage->outputs : &stage->inputs;
  const uint64_t byte = te_grid_byte(&focus->grid, focus->row, focus->column);
  view->focus_bits = te_state_element(state, &focus->grid, focus->row, focus->column);
  take_neighbours(view, state);
  view->focus_origin = te_origin_of(view->timeline, view->thread, moment, byte);
  view->explained = view->focus_origin.kind == TE_ORIGIN_INSTRUCTION &&
                    view->focus_origin.number == stage->number &&
                    te_explain(view->timeline, stage->number, byte, &view->explanation);
}

static void inspect_memory(te_view *view) {
  const te_contents contents = te_timeline_contents(view->timeline, view->thread);
  te_grid *grid = &view->focus.grid;
  const uint64_t address =
      te_cell_address(&view->memory, (int64_t)view->focus.row, (int64_t)view->focus.column);
  const te_grid one = te_dense_grid(grid->space, address, grid->type, 1, 1);
  te_contents_get(&contents, &one, 0, 0, &view->focus_bits);
  view->focus_origin =
      (te_origin){grid->space == TE_SPACE_LOCAL ? TE_ORIGIN_LOCAL : TE_ORIGIN_MEMORY, 0, address};
}

/* The load behind the focus: for a result, that of the factor that spoilt it, if one did. */
static uint64_t load_behind_focus(const te_view *view) {
  if (!view->explained) return te_origin_is_transfer(view->focus_origin) ? view->focus_origin.number : 0;
  const te_term *term = &view->explanation.terms[view->explanation.culprit];
  const te_origin origin = view->explanation.blames_b != view->shows_b ? term->b_origin : term->a_origin;
  return te_origin_is_transfer(origin) ? origin.number : 0;
}

void te_view_focus(te_view *view, te_spot spot) {
  if (spot.area == TE_AREA_NONE || spot.area == TE_AREA_CARDS) set_stage(view, choose_multiply(view, &spot));
  view->focus = spot.area == TE_AREA_NONE ? default_spot(view) : spot;
  view->explained = false;
  view->focus_origin = (te_origin){TE_ORIGIN_START, 0, 0};
  if (spot.area == TE_AREA_MEMORY) {
    inspect_memory(view);
    return;
  }
  if (view->focus.area != TE_AREA_NONE) inspect_state(view);
  const uint64_t behind = load_behind_focus(view);
  const bool shows_own = touches_memory(view, view->number) && (spot.area == TE_AREA_NONE || !behind);
  const uint64_t number = shows_own ? view->number : behind;
  if (number != view->memory.number) te_memory_window_of(view->timeline, number, &view->memory);
  te_timeline_seek(view->timeline, moment_of(view));
}

void te_view_go(te_view *view, uint64_t number) {
  view->number = number < view->count ? number : view->count;
  const uint64_t own = view->number ? view->number : 1;
  view->thread = view->count ? te_timeline_instruction(view->timeline, own)->thread : 1;
  view->before = machine_at(view, te_before(own))->state;
  const te_machine *machine = machine_at(view, moment_of(view));
  view->after = machine->state;
  view->written = view->number ? te_operands_of(machine, &view->timeline->op.op).data : (te_grid){0};
  (view->is_xe ? gather_registers : gather_tiles)(view);
  te_view_focus(view, (te_spot){.area = TE_AREA_NONE});
  if (view->shows_profile) te_timed_trace_go(view->timed, view->number);
}

bool te_view_show_profile(te_view *view, bool shown) {
  if (shown && !view->timed && !(view->timed = te_time_trace(view->timeline))) return false;
  view->shows_profile = shown;
  if (shown) te_timed_trace_go(view->timed, view->number);
  return true;
}

uint64_t te_view_search(const te_view *view, te_search what, bool backward) {
  const uint64_t step = backward ? UINT64_MAX : 1;
  for (uint64_t number = view->number + step; number - 1 < view->count; number += step) {
    const te_instruction *instruction = te_timeline_instruction(view->timeline, number);
    if (what == TE_SEARCH_PROBLEM ? instruction->marks != 0
        : what == TE_SEARCH_MULTIPLY
            ? te_timeline_info(view->timeline, number)->action == TE_ACTION_MULTIPLY
            : (instruction->thread == view->thread) == (what == TE_SEARCH_SAME_THREAD))
      return number;
  }
  return view->number;
}

te_view *te_view_create(te_timeline *timeline) {
  te_view *view = aligned_alloc(alignof(te_view), sizeof *view);
  if (!view) return NULL;
  memset(view, 0, sizeof *view);
  te_timeline_seek(timeline, UINT64_MAX);
  view->timeline = timeline;
  view->source.trace_path = timeline->trace.name;
  view->count = timeline->instructions.count;
  view->is_xe = te_target_has(timeline->idle.target, TE_FEATURE_XE);
  view->bucket_count = view->count < TE_OVERVIEW_BUCKETS ? (uint32_t)view->count : TE_OVERVIEW_BUCKETS;
  for (uint64_t number = 1; number <= view->count; number++) {
    const te_instruction *instruction = te_timeline_instruction(timeline, number);
    te_bucket *bucket = &view->buckets[(number - 1) * view->bucket_count / view->count];
    bucket->actions[te_action_shown(te_timeline_info(view->timeline, number)->action)]++;
    bucket->marks |= instruction->marks;
    bucket->thread = instruction->thread;
  }
  return view;
}

void te_view_destroy(te_view *view) {
  if (!view) return;
  te_source_text_free(&view->source);
  te_timed_trace_free(view->timed);
  free(view);
}
