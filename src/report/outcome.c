/* The words for what a replay did not expect: other values, a fault, or none. */
#include "report/message.h"
#include "text/literal.h"
#include "text/print.h"
#include <inttypes.h>

/* Prints where an element is, in the terms that the user declared it in. */
static void print_element(FILE *out, const te_replay *replay, const te_data_record *data, uint64_t index) {
  const uint64_t bits = te_types[data->type].bits;
  if (data->space == TE_SPACE_TILE) {
    const uint64_t row_bits =
        replay->thread->machine.state.amx.config.colsb[data->where.address] * UINT64_C(8);
    fprintf(out, "tmm%" PRIu64 "[%" PRIu64 ",%" PRIu64 "]", data->where.address, index * bits / row_bits,
            index * bits % row_bits / bits);
    return;
  }
  const uint64_t per_row = data->where.rows > 1 ? data->where.row_bytes * UINT64_C(8) / bits : UINT64_MAX;
  const uint64_t bit = index % per_row * bits,
                 address = te_row_address(&data->where, (uint32_t)(index / per_row)) + bit / 8;
  if (data->space == TE_SPACE_REGISTERS || data->space == TE_SPACE_ZMM) {
    fprintf(out, "%s%" PRIu64 "[%" PRIu64 "]", data->space == TE_SPACE_ZMM ? "zmm" : "r",
            address / TE_GRF_BYTES, (address % TE_GRF_BYTES * 8 + bit % 8) / bits);
    return;
  }
  if (data->space != TE_SPACE_MEMORY) {
    fprintf(out, "%s[%" PRIu64 "]", data->space == TE_SPACE_LOCAL ? "slm" : "tilecfg", address);
    return;
  }
  const te_buffer *buffer = te_guest_buffer_holding(&replay->guest, address, 1);
  const uint64_t offset_bits = buffer ? (address - buffer->declared.address) * 8 + bit % 8 : 0,
                 element = offset_bits / bits;
  if (!buffer || te_types[buffer->declared.type].bits != bits || offset_bits % bits)
    te_print_address(out, address, &replay->guest);
  else if (buffer->declared.rows == 0)
    fprintf(out, "%s[%" PRIu64 "]", buffer->declared.name, element);
  else
    fprintf(out, "%s[%" PRIu64 ",%" PRIu64 "]", buffer->declared.name, element / buffer->declared.columns,
            element % buffer->declared.columns);
}

static const char *unit_of(tileemu_type type) {
  return te_types[type].type_class == TE_FLOAT ? " ulp" : "";
}

static void print_difference(FILE *out, tileemu_type type, const te_difference *difference) {
  char text[4][TE_LITERAL_SIZE];
  fprintf(out, ": got %s (%s), expected %s (%s)", te_literal_number(type, difference->actual, text[0]),
          te_literal_bits(type, difference->actual, text[1]),
          te_literal_number(type, difference->expected, text[2]),
          te_literal_bits(type, difference->expected, text[3]));
  if (!te_is_nan(type, difference->actual) && !te_is_nan(type, difference->expected))
    fprintf(out, ", %" PRIu64 "%s apart", te_ulp_distance(type, difference->actual, difference->expected),
            unit_of(type));
  putc('\n', out);
}

static void print_mismatch(FILE *out, const te_scene *scene, const te_replay *replay) {
  const te_comparison *comparison = &replay->comparison;
  const tileemu_type type = comparison->first.type;
  te_print_site(out, scene, comparison->first.site);
  fprintf(out, ": expectation failed: %" PRIu64 " of %" PRIu64 " %s elements differ%s", comparison->differing,
          comparison->elements, te_types[type].name, comparison->differing == 1 ? "s" : "");
  if (comparison->first.ulp)
    fprintf(out, " by more than %" PRIu64 "%s", comparison->first.ulp, unit_of(type));
  if (replay->several_threads) fprintf(out, " (thread %" PRIu32 ")", replay->thread_id);
  putc('\n', out);
  for (uint64_t i = 0; i < comparison->differing && i < TE_DIFFERENCES_KEPT; i++) {
    fputs("  ", out);
    print_element(out, replay, &comparison->first, comparison->kept[i].index);
    print_difference(out, type, &comparison->kept[i]);
  }
  if (comparison->differing <= TE_DIFFERENCES_KEPT) return;
  fprintf(out, "  and %" PRIu64 " more", comparison->differing - TE_DIFFERENCES_KEPT);
  if (comparison->worst_ulp != UINT64_MAX)
    fprintf(out, "; the worst of all is %" PRIu64 "%s apart", comparison->worst_ulp, unit_of(type));
  putc('\n', out);
}

void te_print_outcome(FILE *out, const te_replay *replay, te_outcome outcome) {
  const te_scene *scene = &replay->results.scene;
  const te_thread *thread = replay->thread;
  if (outcome == TE_OUTCOME_MISMATCH) {
    print_mismatch(out, scene, replay);
  } else if (outcome == TE_OUTCOME_MISSING_FAULT) {
    te_print_site(out, scene, replay->event.op->site);
    fprintf(out, ": expected a fault (%s), but this completed: ", te_fault_title(thread->expected.kind));
    te_print_op(out, replay->event.op, scene->guest);
    putc('\n', out);
  } else if (outcome == TE_OUTCOME_FAULT) {
    te_fault_report report = te_fault_report_of(&thread->machine, &replay->event);
    report.thread = replay->several_threads ? thread->id : 0;
    te_print_fault(out, scene, &report);
    if (replay->fault_was_expected)
      fprintf(out, "  the trace expected another fault: %s\n", te_fault_title(thread->expected.kind));
  }
}
