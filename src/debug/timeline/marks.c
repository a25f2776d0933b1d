/* What the timeline notes about each record, the first time that it is applied. */
#include "debug/timeline/marks.h"
#include "text/literal.h"
#include <inttypes.h>
#include <string.h>

_Static_assert(sizeof(te_state) <= UINT16_MAX, "the index keeps offsets into te_state in 16 bits");

static bool count_on_thread(te_timeline *timeline, uint32_t id, uint64_t number) {
  uint64_t index = te_map_get(&timeline->thread_indices, id).number;
  if (!index) {
    const te_thread_span span = {.id = id, .first = number};
    if (!TE_LIST_ADD(timeline->threads, span)) return false;
    index = timeline->threads.count;
    if (!te_map_put(&timeline->thread_indices, id, (te_map_value){.number = index})) return false;
  }
  timeline->threads.items[index - 1].last = number;
  timeline->threads.items[index - 1].count++;
  return true;
}

bool te_note_instruction(te_timeline *timeline, const te_op *op, uint64_t journal_offset) {
  const te_instruction instruction = {.journal_offset = journal_offset,
                                      .site = op->site <= UINT32_MAX ? (uint32_t)op->site : 0,
                                      .thread = timeline->replay.thread_id,
                                      .opcode = (uint8_t)op->opcode};
  return TE_LIST_ADD(timeline->instructions, instruction) &&
         count_on_thread(timeline, instruction.thread, timeline->instructions.count);
}

/* A bit for each NaN in each row of an accumulator. This runs twice for every multiply. */
static void find_nans(const te_machine *machine, const te_grid *grid, uint16_t nans[TE_TILE_ROWS]) {
  memset(nans, 0, TE_TILE_ROWS * sizeof *nans);
  if (te_types[grid->type].type_class != TE_FLOAT) return;
  const uint8_t *bytes = (const uint8_t *)&machine->state + grid->start;
  for (uint32_t row = 0; row < grid->rows; row++, bytes += grid->pitch) {
    uint32_t words[TE_ROW_DWORDS] = {0}, any = grid->type != TILEEMU_F32;
    if (!any) memcpy(words, bytes, sizeof words);
    for (uint32_t i = 0; i < TE_ROW_DWORDS; i++) any |= (words[i] & 0x7FFFFFFF) > 0x7F800000;
    for (uint32_t column = 0; any && column < grid->columns; column++)
      if (te_is_nan(grid->type, te_element_get(grid->type, bytes, column)))
        nans[row] |= (uint16_t)(1U << column);
  }
}

void te_note_before_op(te_timeline *timeline) {
  if (te_ops[timeline->op.op.opcode].action != TE_ACTION_MULTIPLY) return;
  const te_machine *machine = timeline->replay.thread ? &timeline->replay.thread->machine : &timeline->idle;
  const te_grid c = te_operands_of(machine, &timeline->op.op).c;
  find_nans(machine, &c, timeline->old_nans);
}

typedef struct draft {
  FILE *out;
  char *text;
  size_t size;
} draft;

static bool start_remark(draft *remark) {
  remark->out = open_memstream(&remark->text, &remark->size);
  return remark->out != NULL;
}

static bool finish_remark(te_timeline *timeline, draft *written, uint32_t marks) {
  const bool closed = fclose(written->out) == 0;
  const te_remark remark = {timeline->moment, timeline->texts.size, (uint32_t)written->size, marks};
  if (closed) te_spool_append(&timeline->texts, written->text, written->size);
  free(written->text);
  const uint64_t done = te_timeline_done(timeline);
  if (done) timeline->instructions.items[done - 1].marks |= (uint8_t)marks;
  return closed && TE_LIST_ADD(timeline->remarks, remark);
}

static bool note_new_nans(te_timeline *timeline, const te_machine *machine, const te_grid *result) {
  uint16_t nans[TE_TILE_ROWS];
  find_nans(machine, result, nans);
  uint32_t count = 0, first_row = 0, first_column = 0;
  for (uint32_t row = TE_TILE_ROWS; row-- > 0;) {
    const uint32_t fresh = nans[row] & ~(uint32_t)timeline->old_nans[row];
    if (!fresh) continue;
    count += (uint32_t)__builtin_popcount(fresh);
    first_row = row;
    first_column = (uint32_t)__builtin_ctz(fresh);
  }
  if (!count) return true;
  draft remark;
  if (!start_remark(&remark)) return false;
  char name[TE_GRID_NAME_SIZE];
  fprintf(remark.out, "%s[%" PRIu32 ",%" PRIu32 "] became NaN", te_grid_name(result, NULL, name), first_row,
          first_column);
  if (count > 1) fprintf(remark.out, ", and so did %" PRIu32 " more", count - 1);
  fputc('\n', remark.out);
  return finish_remark(timeline, &remark, TE_MARK_NAN);
}

static bool note_findings(te_timeline *timeline) {
  const te_results *results = &timeline->replay.results;
  while (timeline->findings_seen < results->findings.count) {
    draft remark;
    if (!start_remark(&remark)) return false;
    te_print_finding(remark.out, &results->scene, "warning",
                     &results->findings.items[timeline->findings_seen++]);
    if (!finish_remark(timeline, &remark, TE_MARK_FINDING)) return false;
  }
  return true;
}

static bool note_outcome(te_timeline *timeline, te_outcome outcome, bool faulted) {
  te_replay *replay = &timeline->replay;
  if (outcome == TE_OUTCOME_OK && !faulted) return true;
  draft remark;
  if (!start_remark(&remark)) return false;
  if (outcome == TE_OUTCOME_OK) {
    te_fault_report report = te_fault_report_of(&replay->thread->machine, &replay->event);
    report.thread = replay->several_threads ? replay->thread_id : 0;
    te_print_fault(remark.out, &replay->results.scene, &report);
  } else {
    te_print_outcome(remark.out, replay, outcome);
  }
  const bool failure = outcome != TE_OUTCOME_OK || replay->open_memory;
  return finish_remark(timeline, &remark, (faulted ? TE_MARK_FAULT : 0) | (failure ? TE_MARK_FAILURE : 0));
}

/* A load that faults has written its first rows; one that resumes leaves them alone. */
static te_register_range written_range(const te_event *event) {
  const uint32_t tiles = event->amx.tiles_written, zmm = event->amx.zmm_written;
  if (tiles) {
    const uint32_t kept = event->first_row * TE_ROW_BYTES;
    return (te_register_range){TE_TILES_OFFSET + (uint32_t)__builtin_ctz(tiles) * sizeof(te_tile) + kept,
                               (uint32_t)__builtin_popcount(tiles) * sizeof(te_tile) - kept};
  }
  if (zmm)
    return (te_register_range){TE_ZMM_OFFSET + (uint32_t)__builtin_ctz(zmm) * sizeof(te_row), sizeof(te_row)};
  if (!te_opcode_is_xe(event->op->opcode) || event->fault.kind != TILEEMU_OK)
    return (te_register_range){0, 0};
  const te_register_range range = event->xe.registers.written;
  return (te_register_range){range.size ? TE_GRF_OFFSET + range.offset : 0, range.size};
}

static bool note_op(te_timeline *timeline, te_outcome outcome) {
  const te_machine *machine = &timeline->replay.thread->machine;
  const te_event *event = &timeline->replay.event;
  const te_register_range written = written_range(event);
  te_instruction *instruction = &timeline->instructions.items[te_timeline_done(timeline) - 1];
  instruction->written_start = (uint16_t)written.offset;
  instruction->written_size = (uint16_t)written.size;
  const bool faulted = event->fault.kind != TILEEMU_OK;
  if (!faulted && te_ops[event->op->opcode].action == TE_ACTION_MULTIPLY) {
    const te_grid result = te_operands_of(machine, event->op).data;
    if (!note_new_nans(timeline, machine, &result)) return false;
  }
  return note_outcome(timeline, outcome, faulted);
}

static bool note_setting(te_timeline *timeline, const te_data_record *data) {
  te_setting setting = {te_timeline_done(timeline), timeline->replay.thread_id, 0,
                        (uint16_t)te_data_size(data), data->type};
  if (data->space == TE_SPACE_TILE) {
    setting.start = (uint16_t)(TE_TILES_OFFSET + data->where.address * sizeof(te_tile));
    setting.size = sizeof(te_tile);
  } else if (data->space == TE_SPACE_REGISTERS || data->space == TE_SPACE_ZMM) {
    setting.start =
        (uint16_t)((data->space == TE_SPACE_ZMM ? TE_ZMM_OFFSET : TE_GRF_OFFSET) + data->where.address);
  } else {
    return true;
  }
  return TE_LIST_ADD(timeline->settings, setting);
}

bool te_note_applied(te_timeline *timeline, const te_record *record, te_outcome outcome) {
  if (record->kind == TE_RECORD_WRITE && !note_setting(timeline, &record->data)) return false;
  if (!(record->kind == TE_RECORD_OP ? note_op(timeline, outcome) : note_outcome(timeline, outcome, false)))
    return false;
  return note_findings(timeline);
}
