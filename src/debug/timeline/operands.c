/* The grids that an instruction works on. */
#include "debug/timeline/operands.h"
#include "core/amx/amx.h"
#include "core/xe/xe.h"

static te_grid registers(te_xe_operand operand, uint64_t rows, uint64_t columns) {
  return te_dense_grid(TE_SPACE_REGISTERS, TE_GRF_OFFSET + operand.offset, operand.type, rows, columns);
}

static te_grid block_grid(const te_block_shape *shape, te_xe_operand image) {
  te_grid grid = shape->transpose ? registers(image, shape->width, shape->height)
                                  : registers(image, shape->height, shape->width * shape->count);
  if (shape->transform) grid.pack = 32 / shape->element_bits;
  const uint64_t stored_rows = (grid.rows + grid.pack - 1) / grid.pack;
  grid.pitch = te_block_bytes(shape) / stored_rows;
  if (shape->count > 1) {
    grid.block_columns = shape->width;
    grid.block_stride = te_block_stride(shape);
  }
  return grid;
}

static te_grid moved_registers(const te_op *op) {
  const te_register_use use = te_xe_register_use(op);
  const te_register_range range = use.written.size ? use.written : use.read[0];
  te_xe_operand image = {range.offset, TILEEMU_U8};
  if (te_ops[op->opcode].form == TE_FORM_BLOCK) {
    image.type = te_unsigned_type(op->block.shape.element_bits);
    return block_grid(&op->block.shape, image);
  }
  if (te_ops[op->opcode].form == TE_FORM_MATRIX) {
    image.type = te_unsigned_type(op->matrix.element_bits);
    return registers(image, op->matrix.height, op->matrix.width);
  }
  const te_lanes_shape *shape = &op->lanes.shape;
  image.type = te_unsigned_type(shape->widened ? 32 : shape->element_bits);
  if (shape->block) return registers(image, 1, shape->count);
  te_grid grid = registers(image, shape->count, shape->lanes);
  grid.pitch = te_registers_for(grid.pitch) * TE_GRF_BYTES;
  return grid;
}

static void xe_operands(const te_op *op, te_operands *operands) {
  if (op->opcode == TILEEMU_OP_DPAS) {
    const te_dpas_operands *dpas = &op->dpas;
    const uint32_t k = te_dpas_k(dpas->b.type, dpas->a.type), pack = 32 / te_types[dpas->b.type].bits;
    operands->data = registers(dpas->d, dpas->rows, TE_DPAS_COLUMNS);
    if (!dpas->null_c) operands->c = registers(dpas->c, dpas->rows, TE_DPAS_COLUMNS);
    operands->a = registers(dpas->a, dpas->rows, k);
    operands->b = te_grid_unpacked(registers(dpas->b, k / pack, TE_DPAS_COLUMNS * pack));
  } else if (te_ops[op->opcode].form == TE_FORM_DOT) {
    operands->data = registers(op->dot.d, 1, op->dot.lanes);
  } else if (op->opcode != TILEEMU_OP_PREFETCH2D) {
    operands->data = moved_registers(op);
  }
}

static te_grid amx_grid(const te_tile_config *config, const te_op *op, te_role role) {
  const te_amx_register reg = te_amx_register_of(config, op, role);
  if (reg.kind == TE_AMX_OPERAND_NONE) return (te_grid){.pack = 1};
  const te_space space = reg.kind == TE_AMX_OPERAND_TILE ? TE_SPACE_TILE : TE_SPACE_ZMM;
  return te_grid_stored((te_grid){space, TILEEMU_U8, reg.offset, reg.pitch, reg.rows, reg.row_bytes, 1, 0, 0},
                        reg.type);
}

static void amx_operands(const te_tile_config *config, const te_op *op, te_operands *operands) {
  if (te_ops[op->opcode].action != TE_ACTION_MULTIPLY) {
    operands->data = amx_grid(config, op, TE_ROLE_DATA);
    return;
  }
  operands->data = operands->c = amx_grid(config, op, TE_ROLE_C);
  operands->a = amx_grid(config, op, TE_ROLE_A);
  operands->b = te_grid_unpacked(amx_grid(config, op, TE_ROLE_B));
}

te_operands te_operands_of(const te_machine *machine, const te_op *op) {
  const te_grid empty = {.pack = 1};
  te_operands operands = {empty, empty, empty, empty};
  if (!te_target_has(machine->target, te_ops[op->opcode].feature)) return operands;
  if (!te_opcode_is_xe(op->opcode))
    amx_operands(&machine->state.amx.config, op, &operands);
  else if (te_xe_validate(&machine->settings, op).kind == TILEEMU_OK)
    xe_operands(op, &operands);
  return operands;
}
