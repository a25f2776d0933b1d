/* The warnings that every Xe run gives, checked or not: what the specifications leave undefined. */
#include "core/xe/xe.h"
#include "observe/check/checker.h"

static uint32_t first_lane(uint32_t lanes) {
  return (uint32_t)__builtin_ctz(lanes);
}

void te_warn_of_notes(const te_finding_log *log, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  const tileemu_target target = machine->settings.target;
  te_finding finding;
  if (event->notes & TE_NOTE_DOT_OVERFLOW) {
    finding = (te_finding){
        TE_FINDING_DOT_OVERFLOW, op->site,
        .dot_overflow = {op->opcode, first_lane(event->xe.noted_lanes), te_types[op->dot.d.type].bits}};
  } else if (event->notes & TE_NOTE_LANES_COLLIDE) {
    const uint32_t lanes = event->xe.noted_lanes;
    finding = (te_finding){TE_FINDING_LANES_COLLIDE, op->site,
                           .lanes_collide = {first_lane(lanes), first_lane(lanes & (lanes - 1))}};
  } else if (event->notes & TE_NOTE_OUTSIDE_MATRIX) {
    const te_matrix_operands *matrix = &op->matrix;
    finding = (te_finding){TE_FINDING_OUTSIDE_MATRIX, op->site,
                           .outside_matrix = {matrix->row, matrix->column, matrix->height, matrix->width,
                                              matrix->layout.rows, matrix->layout.columns}};
  } else if (event->notes & TE_NOTE_SURFACE_RULE) {
    finding = (te_finding){TE_FINDING_SURFACE_RULE, op->site,
                           .surface_rule = {te_surface_check(target, op), op->block.x, op->block.surface,
                                            te_surface_multiples_of(target, op)}};
  } else {
    return;
  }
  te_log_finding(log, &finding);
}
