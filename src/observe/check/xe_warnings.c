/* The warnings that every Xe run gives, checked or not: what the specifications leave undefined. */
#include "observe/check/xe_warnings.h"
#include "core/xe/xe.h"

static uint64_t halves(uint32_t low, uint32_t high) {
  return (uint64_t)high << 32 | low;
}

static te_finding surface_finding(tileemu_target target, const te_op *op) {
  const te_surface *surface = &op->block.surface;
  const te_surface_multiples multiple = te_surface_multiples_of(target, op);
  return (te_finding){.code = TE_FINDING_SURFACE_RULE,
                      .site = op->site,
                      .values = {[TE_SURFACE_VALUE_RULES] = te_surface_check(target, op),
                                 [TE_SURFACE_VALUE_BASE] = surface->base,
                                 [TE_SURFACE_VALUE_WIDTH_HEIGHT] = halves(surface->width, surface->height),
                                 [TE_SURFACE_VALUE_PITCH_X] = halves(surface->pitch, (uint32_t)op->block.x),
                                 [TE_SURFACE_VALUE_MULTIPLES] = halves(multiple.width, multiple.pitch),
                                 [TE_SURFACE_VALUE_X_MULTIPLE] = multiple.x}};
}

static uint64_t first_lane(uint32_t lanes) {
  return (uint64_t)__builtin_ctz(lanes);
}

static te_finding undefined_finding(const te_event *event) {
  const te_op *op = event->op;
  const uint32_t lanes = event->xe.noted_lanes;
  if (event->notes & TE_NOTE_DOT_OVERFLOW)
    return (te_finding){TE_FINDING_UNDEFINED_RESULT, TE_UNDEFINED_DOT, op->site,
                        .values = {op->opcode, first_lane(lanes), te_types[op->dot.d.type].bits}};
  if (event->notes & TE_NOTE_LANES_COLLIDE)
    return (te_finding){TE_FINDING_UNDEFINED_RESULT, TE_UNDEFINED_SCATTER, op->site,
                        .values = {first_lane(lanes), first_lane(lanes & (lanes - 1))}};
  const te_matrix_operands *matrix = &op->matrix;
  return (te_finding){TE_FINDING_UNDEFINED_RESULT, TE_UNDEFINED_MATRIX, op->site,
                      .values = {matrix->row, matrix->column, matrix->height, matrix->width,
                                 matrix->layout.rows, matrix->layout.columns}};
}

static void warn(void *context, const te_machine *machine, const te_event *event) {
  const uint32_t undefined = TE_NOTE_DOT_OVERFLOW | TE_NOTE_LANES_COLLIDE | TE_NOTE_OUTSIDE_MATRIX;
  if (!(event->notes & (TE_NOTE_SURFACE_RULE | undefined))) return;
  const te_finding finding = event->notes & undefined ? undefined_finding(event)
                                                      : surface_finding(machine->settings.target, event->op);
  te_findings_add(context, &finding);
}

te_observer te_xe_warning_observer(te_findings *findings) {
  return (te_observer){.context = findings, .after = warn};
}
