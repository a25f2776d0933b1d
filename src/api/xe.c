/* The API: Xe instructions, state and tables. */
#include "core/xe/xe.h"
#include "api/handle.h"
#include "text/names.h"
#include <string.h>

/* Takes a modifier out of the set, so that any left over are known not to belong. */
static bool take(uint32_t *modifiers, uint32_t modifier) {
  const bool present = (*modifiers & modifier) != 0;
  *modifiers &= ~modifier;
  return present;
}

static bool convert_operand(tileemu_xe_operand given, te_xe_operand *own) {
  *own = (te_xe_operand){given.offset, given.type};
  return (uint32_t)given.type < TE_TYPE_COUNT;
}

static bool convert_dpas(const tileemu_xe_dpas *given, uint32_t *modifiers, te_dpas_operands *own) {
  *own = (te_dpas_operands){
      .depth = TE_DPAS_DEPTH, .rows = given->rows, .null_c = take(modifiers, TILEEMU_XE_NULL_C)};
  return convert_operand(given->d, &own->d) && (own->null_c || convert_operand(given->c, &own->c)) &&
         convert_operand(given->b, &own->b) && convert_operand(given->a, &own->a);
}

static bool convert_block(const tileemu_xe_block *given, uint32_t *modifiers, te_block_operands *own) {
  *own = (te_block_operands){{given->base, given->surface_width, given->surface_height, given->surface_pitch},
                             {given->element_bits, given->width, given->height, given->count, false, false},
                             given->x,
                             given->y,
                             given->reg};
  own->shape.transform = take(modifiers, TILEEMU_XE_TRANSFORM);
  own->shape.transpose = take(modifiers, TILEEMU_XE_TRANSPOSE);
  return true;
}

static bool convert_lanes(const tileemu_xe_lanes *given, bool loads, uint32_t *modifiers,
                          te_lanes_operands *own) {
  *own = (te_lanes_operands){.base = given->base,
                             .shape = {given->element_bits, given->count, given->lanes, false, false},
                             .reg = given->reg,
                             .mask = ~given->disabled_lanes};
  own->shape.widened = take(modifiers, TILEEMU_XE_WIDEN);
  own->shape.block = take(modifiers, TILEEMU_XE_BLOCK);
  own->local = take(modifiers, TILEEMU_XE_LOCAL);
  own->zero_masked = loads && take(modifiers, TILEEMU_XE_ZERO);
  return own->shape.block || convert_operand(given->offsets, &own->offsets);
}

static bool convert_matrix(const tileemu_xe_matrix *given, uint32_t *modifiers, te_matrix_operands *own) {
  *own = (te_matrix_operands){
      {given->offset, given->rows, given->columns, given->block_rows, given->block_columns, false},
      given->element_bits,
      given->row,
      given->column,
      given->height,
      given->width,
      given->reg,
      false};
  own->layout.column_major = take(modifiers, TILEEMU_XE_COLUMN_MAJOR);
  own->block_io = take(modifiers, TILEEMU_XE_BLOCK_IO);
  return true;
}

static bool convert_dot(const tileemu_xe_dot *given, bool accumulates, uint32_t *modifiers,
                        te_dot_operands *own) {
  *own = (te_dot_operands){
      .components = given->components, .lanes = given->lanes, .packed = take(modifiers, TILEEMU_XE_PACKED)};
  return convert_operand(given->d, &own->d) && convert_operand(given->a, &own->a) &&
         convert_operand(given->b, &own->b) && (!accumulates || convert_operand(given->accumulator, &own->c));
}

static bool convert_operands(tileemu_xe_op *given, te_op *op) {
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    return convert_dpas(&given->dpas, &given->modifiers, &op->dpas);
  case TE_FORM_BLOCK:
    return convert_block(&given->block, &given->modifiers, &op->block);
  case TE_FORM_LANES:
    return convert_lanes(&given->lanes, op->opcode == TILEEMU_OP_GATHER, &given->modifiers, &op->lanes);
  case TE_FORM_MATRIX:
    return convert_matrix(&given->matrix, &given->modifiers, &op->matrix);
  case TE_FORM_DOT:
    return convert_dot(&given->dot, te_dot_saturates(op->opcode), &given->modifiers, &op->dot);
  default:
    return false;
  }
}

#define FIRST_OP_SIZE TE_SIZE_THROUGH(tileemu_xe_op, block)

static bool convert(const tileemu_xe_op *given, te_op *op) {
  tileemu_xe_op own;
  if (!te_api_take(&own, sizeof own, FIRST_OP_SIZE, given) || !te_opcode_valid((uint32_t)own.opcode))
    return false;
  *op = (te_op){.opcode = own.opcode};
  return convert_operands(&own, op) && own.modifiers == 0;
}

static bool is_xe(const tileemu_machine *machine) {
  return machine && te_target_has(machine->machine.target, TE_FEATURE_XE);
}

tileemu_status tileemu_xe_run(tileemu_machine *machine, const tileemu_xe_op *op) {
  te_op own;
  return convert(op, &own) ? te_api_step(machine, &own) : TILEEMU_ERROR_ARGUMENT;
}

tileemu_status tileemu_xe_check(tileemu_machine *machine, const tileemu_xe_op *op) {
  te_op own;
  if (!machine || !convert(op, &own)) return TILEEMU_ERROR_ARGUMENT;
  const te_settings *settings = &machine->machine.settings;
  const te_fault fault = te_xe_validate(settings, &own);
  own.site = machine->site;
  if (fault.kind != TILEEMU_OK)
    machine->fault = (te_fault_report){.op = own, .fault = fault, .settings = *settings};
  return fault.kind;
}

tileemu_status tileemu_xe_block_shape(tileemu_target target, tileemu_rules rules, uint32_t index,
                                      tileemu_xe_op *op) {
  te_block_form form;
  if (tileemu_check_opcode(target, TILEEMU_OP_LOAD2D) != TILEEMU_OK ||
      (uint32_t)rules >= te_rules_names.count)
    return TILEEMU_ERROR_ARGUMENT;
  if (!te_block_form_at(target, rules, index, &form)) return TILEEMU_ERROR_TRUNCATED;
  const te_block_shape *shape = &form.shape;
  const tileemu_xe_op own = {.opcode = form.opcode,
                             .modifiers = (shape->transform ? TILEEMU_XE_TRANSFORM : 0U) |
                                          (shape->transpose ? TILEEMU_XE_TRANSPOSE : 0U),
                             .block = {.element_bits = shape->element_bits,
                                       .height = shape->height,
                                       .width = shape->width,
                                       .count = shape->count}};
  return te_api_give(op, &own, sizeof own, FIRST_OP_SIZE) ? TILEEMU_OK : TILEEMU_ERROR_ARGUMENT;
}

uint32_t tileemu_xe_dpas_k(tileemu_type b, tileemu_type a) {
  return (uint32_t)b < TE_TYPE_COUNT && (uint32_t)a < TE_TYPE_COUNT ? te_dpas_k(b, a) : 0;
}

static bool has_registers(const tileemu_machine *machine, uint32_t offset, size_t size) {
  if (!is_xe(machine)) return false;
  const uint32_t file_bytes = machine->machine.settings.registers * TE_GRF_BYTES;
  return offset <= file_bytes && size <= file_bytes - offset;
}

tileemu_status tileemu_xe_get_registers(tileemu_machine *machine, uint32_t offset, void *into, size_t size) {
  if (!into || !has_registers(machine, offset, size)) return TILEEMU_ERROR_ARGUMENT;
  memcpy(into, machine->machine.state.grf + offset, size);
  te_monitor_read(&machine->monitor, TE_SPACE_REGISTERS, offset, (uint32_t)size);
  return TILEEMU_OK;
}

tileemu_status tileemu_xe_set_registers(tileemu_machine *machine, uint32_t offset, const void *from,
                                        size_t size) {
  if (!from || !has_registers(machine, offset, size)) return TILEEMU_ERROR_ARGUMENT;
  memcpy(machine->machine.state.grf + offset, from, size);
  te_monitor_wrote(&machine->monitor, TE_SPACE_REGISTERS, offset, from, (uint32_t)size);
  return TILEEMU_OK;
}

tileemu_status tileemu_xe_set_local_memory(tileemu_machine *machine, void *memory, size_t size) {
  if (!is_xe(machine) || (memory && size > te_local_bytes(machine->machine.settings.target)))
    return TILEEMU_ERROR_ARGUMENT;
  machine->machine.memory.local = memory ? memory : machine->local;
  machine->machine.memory.local_size =
      memory ? (uint32_t)size : te_local_bytes(machine->machine.settings.target);
  return TILEEMU_OK;
}
