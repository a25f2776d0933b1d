/* The Xe instructions that multiply: DPAS and the integer dot products. */
#include "core/xe/step.h"
#include <string.h>

static te_denormals denormals_of(const te_settings *settings, tileemu_type type) {
  uint32_t flush = settings->flush;
  if (!te_xe_target_of(settings->target)->keeps_bf16_denormals) flush |= TE_FLUSH_BF16_TF32;
  return flush & te_types[type].flush ? TE_FLUSH_DENORMALS : TE_KEEP_DENORMALS;
}

te_dpas_product te_dpas_product_of(const te_machine *machine, const te_op *op) {
  const te_dpas_operands *dpas = &op->dpas;
  const te_settings *settings = &machine->settings;
  const uint8_t *const grf = machine->state.grf;
  const tileemu_type c_type = dpas->null_c ? dpas->d.type : dpas->c.type;
  return (te_dpas_product){.d_type = dpas->d.type,
                           .c_type = c_type,
                           .b_type = dpas->b.type,
                           .a_type = dpas->a.type,
                           .rows = dpas->rows,
                           .k = te_dpas_k(dpas->b.type, dpas->a.type),
                           .numerics = settings->numerics,
                           .factor_denormals = denormals_of(settings, dpas->a.type),
                           .c_denormals = denormals_of(settings, c_type),
                           .d_denormals = denormals_of(settings, dpas->d.type),
                           .c = dpas->null_c ? NULL : grf + dpas->c.offset,
                           .b = grf + dpas->b.offset,
                           .a = grf + dpas->a.offset};
}

static bool can_write_in_place(const te_register_use *use) {
  const te_register_range d = use->written, c = use->read[0];
  const bool accumulates = d.offset == c.offset && d.size == c.size;
  return (accumulates || !te_ranges_overlap(d, c)) && !te_ranges_overlap(d, use->read[1]) &&
         !te_ranges_overlap(d, use->read[2]);
}

/* Moves a range of the plan to this op's operand. False unless it is plainly legal there. */
static bool place(te_register_range planned, te_xe_operand operand, uint32_t file_bytes,
                  te_register_range *range) {
  *range = (te_register_range){operand.offset, planned.size};
  return operand.offset % TE_GRF_BYTES == 0 && operand.offset <= file_bytes - planned.size;
}

static bool follows_plan(const te_machine *machine, const te_dpas_operands *dpas, te_register_use *use) {
  const te_dpas_plan *plan = &machine->dpas_plan;
  const te_dpas_operands *last = &plan->operands;
  const uint32_t file_bytes = machine->settings.registers * TE_GRF_BYTES;
  return memcmp(&plan->settings, &machine->settings, sizeof plan->settings) == 0 &&
         dpas->rows == last->rows && dpas->depth == last->depth && dpas->d.type == last->d.type &&
         dpas->b.type == last->b.type && dpas->a.type == last->a.type &&
         (dpas->null_c ? last->null_c : !last->null_c && dpas->c.type == last->c.type) &&
         place(plan->use.written, dpas->d, file_bytes, &use->written) &&
         place(plan->use.read[0], dpas->null_c ? (te_xe_operand){0} : dpas->c, file_bytes, &use->read[0]) &&
         place(plan->use.read[1], dpas->b, file_bytes, &use->read[1]) &&
         place(plan->use.read[2], dpas->a, file_bytes, &use->read[2]);
}

/* Every source is read before D is written, however they overlap. */
bool te_xe_dpas(te_machine *machine, te_event *event) {
  const te_dpas_operands *dpas = &event->op->dpas;
  te_register_use *use = &event->xe.registers;
  te_dpas_product *product = &machine->dpas_plan.product;
  uint8_t *const grf = machine->state.grf;
  event->xe = (te_xe_effects){0};
  if (!follows_plan(machine, dpas, use)) {
    if (!te_xe_begin(machine, event)) return false;
    const te_dpas_product planned = te_dpas_product_of(machine, event->op);
    machine->dpas_plan =
        (te_dpas_plan){machine->settings, *dpas, *use, planned,
                       te_dpas_has_twin(&planned) ? machine->kernels.dpas : te_dpas_reference};
  }
  product->c = dpas->null_c ? NULL : grf + dpas->c.offset;
  product->b = grf + dpas->b.offset;
  product->a = grf + dpas->a.offset;
  event->macs = product->rows * product->k * TE_DPAS_COLUMNS;
  te_dpas_fn *const multiply = machine->dpas_plan.multiply;
  if (can_write_in_place(use)) {
    multiply(product, grf + dpas->d.offset);
  } else {
    uint8_t apart[TE_DPAS_MAX_ROWS * TE_GRF_BYTES];
    multiply(product, apart);
    memcpy(grf + dpas->d.offset, apart, use->written.size);
  }
  return true;
}

bool te_xe_dot(te_machine *machine, te_event *event) {
  if (!te_xe_begin(machine, event)) return false;
  const te_dot_operands *dot = &event->op->dot;
  const te_dot_form form = te_dot_form_of(event->op);
  const uint32_t vector_bytes = dot->components * te_types[dot->a.type].bits / 8;
  uint8_t *const grf = machine->state.grf;
  uint64_t results[TE_MAX_LANES];
  for (uint32_t lane = 0; lane < dot->lanes; lane++) {
    const uint64_t accumulator =
        te_dot_saturates(form.opcode) ? te_element_get(dot->c.type, grf + dot->c.offset, lane) : 0;
    const te_dot_result result = te_dot(&form, grf + dot->a.offset + lane * vector_bytes,
                                        grf + dot->b.offset + lane * vector_bytes, accumulator);
    results[lane] = result.bits;
    event->xe.noted_lanes |= (uint32_t)result.undefined << lane;
  }
  for (uint32_t lane = 0; lane < dot->lanes; lane++)
    te_element_set(dot->d.type, grf + dot->d.offset, lane, results[lane]);
  if (event->xe.noted_lanes) event->notes |= TE_NOTE_DOT_OVERFLOW;
  event->macs = dot->lanes * (dot->packed ? 4 : dot->components);
  return true;
}
