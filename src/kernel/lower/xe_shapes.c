/* Lowers a 2D block or a DPAS of any shape, in a sub-group of 16 or 32. */
#include "kernel/lower/xe.h"
#include "kernel/run/collectives.h"
#include "kernel/run/xe_steps.h"

enum { SURFACE_OPERANDS = 5 };

static bool has_surface_types(const te_ir *ir, const LLVMValueRef *surface) {
  return (te_is_pointer(LLVMTypeOf(surface[0])) || LLVMTypeOf(surface[0]) == ir->i64) &&
         LLVMTypeOf(surface[1]) == ir->i32 && LLVMTypeOf(surface[2]) == ir->i32 &&
         LLVMTypeOf(surface[3]) == ir->i32 && LLVMTypeOf(surface[4]) == LLVMVectorType(ir->i32, 2);
}

bool te_surface_from_limits(te_builtin *call, LLVMValueRef coordinates, LLVMValueRef surface[5]) {
  memcpy(surface, call->arguments, 4 * sizeof(LLVMValueRef));
  surface[4] = coordinates;
  if (!has_surface_types(call->ir, surface)) return false;
  for (uint32_t i = 1; i < 4; i++)
    surface[i] = LLVMBuildAdd(call->builder, surface[i], te_ir_integer(call->ir, call->ir->i32, 1), "");
  return true;
}

static bool has_values(const te_builtin *call, const te_block_form *form) {
  const te_settings *settings = &call->ir->device->settings;
  return form->opcode != TILEEMU_OP_PREFETCH2D &&
         te_block_legal(settings->target, settings->rules, form->opcode, &form->shape);
}

static LLVMValueRef call_member(te_builtin *call, te_collective_fn *execute) {
  call->call_site.scope = TE_SCOPE_FULL_SUB_GROUP;
  call->call_site.execute = execute;
  return te_call_member(call->ir, call->instruction, call->call_site, call->result, call->arguments);
}

static LLVMValueRef run_block(te_builtin *call, const te_block_call *block, uint32_t spacing,
                              LLVMTypeRef loaded, LLVMValueRef stored) {
  if (block->surface && !has_surface_types(call->ir, block->surface)) return NULL;
  te_builtin run = block->surface ? te_builtin_instead(call, "", loaded, SURFACE_OPERANDS, block->surface)
                                  : te_builtin_instead(call, "", loaded, 1, &block->payload);
  if (stored) run.arguments[run.count++] = stored;
  te_call_site *call_site = te_builtin_call_site(&run);
  if (!call_site) return NULL;
  call_site->block =
      (te_block_site){block->form, spacing, block->first_argument, !block->surface, block->in_extension};
  return call_member(&run, te_run_block_2d);
}

/* SPV_INTEL_2d_block_io: a row that is wider than the sub-group gives each lane neighbouring elements. */
static te_lane_view view_in(const te_block_shape *shape, uint32_t lanes) {
  uint32_t unit_bytes = te_block_lane_view(shape).unit_bytes;
  if (!shape->transform && !shape->transpose && shape->width > TE_SUBGROUP_SIZE)
    unit_bytes /= lanes / TE_SUBGROUP_SIZE;
  return (te_lane_view){unit_bytes, (te_block_bytes(shape) + lanes * unit_bytes - 1) / (lanes * unit_bytes)};
}

/* The values go through the kernel's pointer by an ordinary access, which is then checked like any other. */
LLVMValueRef te_lower_block_in_memory(te_builtin *call, const te_block_call *block, LLVMValueRef pointer) {
  te_ir *ir = call->ir;
  const te_block_form *form = &block->form;
  if (call->result != ir->void_type ||
      (form->opcode != TILEEMU_OP_PREFETCH2D && !te_is_pointer(LLVMTypeOf(pointer))))
    return NULL;
  if (!has_values(call, form)) return run_block(call, block, 0, ir->void_type, NULL);
  const te_lane_view view = view_in(&form->shape, ir->lanes);
  const uint32_t spacing = view.units * view.unit_bytes * ir->lanes;
  LLVMTypeRef type =
      LLVMVectorType(LLVMIntTypeInContext(ir->context, 8 * view.unit_bytes), view.units * form->shape.count);
  if (form->opcode == TILEEMU_OP_STORE2D)
    return run_block(call, block, spacing, ir->void_type, te_ir_load(ir, type, pointer));
  LLVMValueRef values = run_block(call, block, spacing, type, NULL);
  return values ? te_ir_store(ir, values, pointer) : NULL;
}

/* The bytes of the sub-group's values of this type. 0 unless they are numbers that fit an image. */
static uint32_t image_bytes(const te_ir *ir, LLVMTypeRef type) {
  tileemu_type element = TILEEMU_U8;
  if (!te_ir_element_type(type, false, &element)) return 0;
  const uint64_t bytes = (uint64_t)te_ir_components(type) * te_types[element].bits / 8;
  return bytes <= TE_MAX_LANE_BYTES ? (uint32_t)bytes * ir->lanes : 0;
}

/* A lane's values come in whole units and, in OpenCL C, in powers of two. */
static bool holds(const te_ir *ir, LLVMTypeRef type, uint32_t needed) {
  const uint32_t given = image_bytes(ir, type);
  return given >= needed && (given <= 2 * needed || te_ir_components(type) == 1);
}

LLVMValueRef te_lower_block_in_registers(te_builtin *call, const te_block_call *block, LLVMValueRef stored,
                                         bool packed) {
  te_ir *ir = call->ir;
  const te_block_shape *shape = &block->form.shape;
  if ((block->form.opcode == TILEEMU_OP_LOAD2D) == (call->result == ir->void_type)) return NULL;
  if (!has_values(call, &block->form)) {
    LLVMValueRef done = run_block(call, block, 0, ir->void_type, NULL);
    return done && call->result != ir->void_type ? LLVMConstNull(call->result) : done;
  }
  const uint32_t spacing = packed ? te_block_bytes(shape) : te_block_stride(shape);
  const uint32_t needed = (shape->count - 1) * spacing + te_block_bytes(shape);
  LLVMTypeRef type = stored ? LLVMTypeOf(stored) : call->result;
  if (image_bytes(ir, type) != shape->count * spacing && !holds(ir, type, needed))
    return te_builtin_refuse(call, "the block takes %u bytes of registers, but %u lanes of its values are %u",
                             needed, ir->lanes, image_bytes(ir, type));
  return run_block(call, block, spacing, call->result, stored);
}

bool te_sum_type(LLVMTypeRef type, tileemu_type *sum) {
  if (!te_ir_element_type(type, true, sum)) return false;
  if (*sum == TILEEMU_S16) *sum = TILEEMU_BF16;
  return true;
}

LLVMValueRef te_lower_dpas(te_builtin *call, const te_dpas_form *form, const LLVMValueRef operands[3],
                           LLVMTypeRef result) {
  te_ir *ir = call->ir;
  if (form->rows == 0 || form->rows > TE_DPAS_MAX_ROWS)
    return te_builtin_refuse(call, "DPAS has 1 to %u rows, not %u", TE_DPAS_MAX_ROWS, form->rows);
  if (!te_dpas_k(form->b, form->a))
    return te_builtin_refuse(call, "no DPAS multiplies %s by %s", te_types[form->a].name,
                             te_types[form->b].name);
  const te_dpas_sizes sizes = te_dpas_sizes_of(form);
  const uint32_t needed[] = {sizes.a, sizes.b, sizes.c, sizes.d};
  static const char *const names[] = {"A", "B", "C", "the result"};
  for (uint32_t i = 0; i < 4; i++) {
    LLVMTypeRef type = i < 3 ? LLVMTypeOf(operands[i]) : result;
    const uint32_t given = image_bytes(ir, type);
    /* Only the last unit may be partly unused, as with an odd number of rows of tf32. */
    if (given < needed[i] || given - needed[i] >= given / te_ir_components(type))
      return te_builtin_refuse(
          call, "DPAS of %u rows by %u columns takes %u bytes for %s, but %u lanes of it are %u", form->rows,
          TE_SUBGROUP_SIZE, needed[i], names[i], ir->lanes, given);
  }
  te_builtin run = te_builtin_instead(call, "", result, 3, operands);
  te_builtin_call_site(&run)->dpas = *form;
  return call_member(&run, te_run_dpas);
}
