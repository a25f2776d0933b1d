/* What one instruction did, and how that differs from what another did. */
#include "debug/timeline/effect.h"
#include "debug/commands/place.h"
#include "text/names.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

static uint64_t mix_grid(uint64_t hash, const te_grid *grid) {
  const uint64_t fields[] = {grid->type, grid->start, grid->pitch, grid->rows, grid->columns, grid->pack};
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) hash = te_hash(hash, fields[i]);
  return hash;
}

static uint64_t mix_bytes(uint64_t hash, const void *data, size_t size) {
  const uint8_t *bytes = data;
  uint64_t word;
  for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    hash = te_hash(hash, word);
  }
  word = 0;
  memcpy(&word, bytes, size);
  return te_hash(hash, word);
}

static void take_destination(const te_replay *replay, te_effect *effect) {
  const te_event *event = &replay->event;
  if (event->access != TE_ACCESS_WRITE || !event->footprint_count) return;
  const te_grid first = {.space = event->local ? TE_SPACE_LOCAL : TE_SPACE_MEMORY,
                         .start = event->footprints[0].address};
  for (uint32_t i = 0; i < event->footprint_count; i++) {
    const te_footprint *part = &event->footprints[i];
    const uint64_t fields[] = {part->address - first.start, part->rows > 1 ? (uint64_t)part->stride : 0,
                               part->rows, part->row_bytes};
    effect->layout = mix_bytes(effect->layout, fields, sizeof fields);
  }
  if (event->local || te_guest_buffer_holding(&replay->guest, first.start, 1))
    te_grid_name(&first, &replay->guest, effect->destination);
}

void te_effect_take(const te_timeline *timeline, te_effect *effect) {
  const te_machine *machine = &timeline->replay.thread->machine;
  const te_op *op = &timeline->op.op;
  const te_operands operands = te_operands_of(machine, op);
  memset(effect, 0, offsetof(te_effect, bytes));
  effect->form = mix_grid(mix_grid(mix_grid(mix_grid(op->opcode, &operands.data), &operands.c), &operands.a),
                          &operands.b);
  effect->fault = timeline->replay.event.fault.kind;
  effect->config = machine->state.amx.config;
  effect->data = operands.data;
  memcpy(effect->bytes, (const uint8_t *)&machine->state + operands.data.start, te_grid_span(&operands.data));
  take_destination(&timeline->replay, effect);
}

uint64_t te_effect_hash(const te_effect *effect) {
  uint64_t hash = te_hash(te_hash(effect->form, effect->fault), effect->layout);
  hash = mix_bytes(hash, &effect->config, sizeof effect->config);
  hash = mix_bytes(hash, effect->destination, strlen(effect->destination));
  return mix_bytes(hash, effect->bytes, te_grid_span(&effect->data));
}

static void print_faults(FILE *out, const te_effect effects[2]) {
  static const char *const SIDES[] = {"  the first", ", the second"};
  for (uint32_t side = 0; side < 2; side++)
    if (effects[side].fault == TILEEMU_OK)
      fprintf(out, "%s completes", SIDES[side]);
    else
      fprintf(out, "%s faults (%s)", SIDES[side], te_fault_names.name(effects[side].fault));
  fputc('\n', out);
}

static void print_configs(FILE *out, const te_tile_config *first, const te_tile_config *second) {
  for (uint32_t tile = 0; tile < TE_TILES; tile++)
    if (first->rows[tile] != second->rows[tile] || first->colsb[tile] != second->colsb[tile])
      fprintf(out, "  tmm%" PRIu32 " is %ux%u in the first, %ux%u in the second\n", tile, first->rows[tile],
              first->colsb[tile], second->rows[tile], second->colsb[tile]);
  if (first->palette != second->palette || first->start_row != second->start_row)
    fprintf(out, "  palette and start_row are %u and %u in the first, %u and %u in the second\n",
            first->palette, first->start_row, second->palette, second->start_row);
}

/* Everything but the values. */
static bool frames_agree(const te_effect effects[2], FILE *out) {
  const te_effect *first = &effects[0], *second = &effects[1];
  const char *words = NULL;
  if (first->form != second->form) {
    words = "  they are not the same instruction\n";
  } else if (first->fault != second->fault) {
    if (out) print_faults(out, effects);
    return false;
  } else if (memcmp(&first->config, &second->config, sizeof first->config) != 0) {
    if (out) print_configs(out, &first->config, &second->config);
    return false;
  } else if (first->layout != second->layout || (*first->destination && *second->destination &&
                                                 strcmp(first->destination, second->destination) != 0)) {
    words = "  they store to different places\n";
  }
  if (words && out) fputs(words, out);
  return !words;
}

/* Data that is only moved takes its type from the multiply that uses or made it. */
static te_grid typed_grid(te_timeline *timeline, uint64_t number, const te_effect *effect,
                          const te_diff_options *options) {
  const te_instruction instruction = *te_timeline_instruction(timeline, number);
  const te_op_info *info = &te_ops[instruction.opcode];
  const bool copies = info->action == TE_ACTION_MOVE && info->a_type == info->result_type;
  if (info->action != TE_ACTION_LOAD && info->action != TE_ACTION_STORE && !copies) return effect->data;
  const te_reading reading = te_reading_of(timeline, instruction.thread, effect->data.start);
  const tileemu_type type = options->has_type && !reading.multiply ? options->type : reading.type;
  const te_grid grid = te_grid_stored(effect->data, type);
  return te_grid_span(&grid) == te_grid_span(&effect->data) ? grid : effect->data;
}

typedef struct tally {
  uint64_t count, worst;
  uint64_t row, column, bits[2], distance; /* of the first */
} tally;

static tally compare_values(const te_grid *grid, const te_effect effects[2], uint64_t ulp,
                            uint64_t *tolerated) {
  const bool is_float = te_types[grid->type].type_class == TE_FLOAT;
  tally found = {0};
  for (uint64_t row = 0; row < grid->rows; row++)
    for (uint64_t column = 0; column < grid->columns; column++) {
      const uint64_t offset = te_grid_byte(grid, row, column) - grid->start;
      const uint64_t first = te_grid_element(grid, effects[0].bytes + offset, row, column);
      const uint64_t second = te_grid_element(grid, effects[1].bytes + offset, row, column);
      if (first == second || (ulp && te_is_nan(grid->type, first) && te_is_nan(grid->type, second))) continue;
      const uint64_t distance = te_ulp_distance(grid->type, first, second);
      if (ulp && is_float && distance <= ulp && distance != UINT64_MAX) {
        if (distance > *tolerated) *tolerated = distance;
        continue;
      }
      if (!found.count++) found = (tally){1, 0, row, column, {first, second}, distance};
      if (distance > found.worst) found.worst = distance;
    }
  return found;
}

static void print_values(te_timeline *const timelines[2], const uint64_t numbers[2], const te_grid *grid,
                         const tally *found, FILE *out) {
  const bool in_ulp = te_types[grid->type].type_class == TE_FLOAT;
  fputs("  ", out);
  te_print_element_name(out, NULL, grid, found->row, found->column);
  fprintf(out, " as %s", te_types[grid->type].name);
  if (in_ulp && found->distance != UINT64_MAX) fprintf(out, ", %" PRIu64 " ulp apart", found->distance);
  for (uint32_t side = 0; side < 2; side++) {
    fputs(side ? "\n    second: " : "\n    first:  ", out);
    te_print_value(out, grid->type, found->bits[side]);
    const te_op_action action = te_timeline_info(timelines[side], numbers[side])->action;
    if (action != TE_ACTION_LOAD && action != TE_ACTION_STORE) continue;
    char text[TE_ORIGIN_TEXT_SIZE];
    const te_origin origin =
        te_transfer_of(timelines[side], numbers[side], te_grid_byte(grid, found->row, found->column));
    fputs(!te_origin_has_address(origin) ? ", " : action == TE_ACTION_LOAD ? " from " : " to ", out);
    te_print_safe(out, te_origin_text(origin, &timelines[side]->replay.guest, text));
  }
  fprintf(out, "\n  %" PRIu64 " of %" PRIu64 " elements differ%s", found->count, grid->rows * grid->columns,
          found->count == 1 ? "s" : "");
  if (in_ulp && found->count > 1 && found->worst != UINT64_MAX)
    fprintf(out, ", by at most %" PRIu64 " ulp", found->worst);
  fputc('\n', out);
}

bool te_effects_agree(te_timeline *const timelines[2], const uint64_t numbers[2],
                      const te_diff_options *options, FILE *out, uint64_t *worst_ulp) {
  te_effect effects[2];
  for (uint32_t side = 0; side < 2; side++) {
    if (!te_timeline_seek(timelines[side], te_after(numbers[side]))) return false;
    te_effect_take(timelines[side], &effects[side]);
  }
  if (!frames_agree(effects, out)) return false;
  const te_grid grid = typed_grid(timelines[0], numbers[0], &effects[0], options);
  const tally found = compare_values(&grid, effects, options->ulp, worst_ulp);
  if (found.count && out) print_values(timelines, numbers, &grid, &found, out);
  return !found.count;
}
