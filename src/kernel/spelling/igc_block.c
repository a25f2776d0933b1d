/* The 2D blocks of Intel's compiler, `__builtin_IB_subgroup_block_*`, and their address payloads. */
#include "kernel/run/xe_steps.h"
#include "kernel/spelling/spelling.h"

enum { PAYLOAD_DWORDS = sizeof(te_payload) / 4, X_DWORD = offsetof(te_payload, x) / 4 };

/* A letter and a number, such as "m8". Without them, `number` stays as it is. */
static bool skip_size(const char **name, char letter, uint32_t *number) {
  const char *rest = *name + (**name == '_');
  if (*rest++ != letter || !te_skip_number(&rest, number)) return false;
  *name = rest;
  return true;
}

/* The sizes are rows `m`, width `k` and count `v`, or for a transform rows `k` and width `n`. One that is
 * left out is the size of the sub-group. `wi` only tells overloads apart. */
static bool parse_shape(const char *name, uint32_t lanes, te_block_shape *shape) {
  uint32_t ignored = 0;
  shape->count = 1;
  shape->width = shape->height = lanes;
  if (!skip_size(&name, 'u', &shape->element_bits)) return false;
  if (te_skip(&name, "_wi") && !te_skip_number(&name, &ignored)) return false;
  const bool has_rows = skip_size(&name, 'm', &shape->height), k_is_rows = shape->transform && !has_rows;
  if (!skip_size(&name, 'k', k_is_rows ? &shape->height : &shape->width)) return false;
  if (k_is_rows) skip_size(&name, 'n', &shape->width);
  const bool has_count = skip_size(&name, 'v', &shape->count);
  if (te_skip(&name, "_sg32") && k_is_rows) shape->width = TE_SUBGROUP_SIZE;
  return !*name && (shape->transform || shape->transpose || (has_rows && has_count));
}

static bool parse_form(const char *name, uint32_t lanes, te_block_form *form, bool *has_payload) {
  const bool reads = te_skip(&name, "read");
  if (!reads && !te_skip(&name, "write")) return false;
  *has_payload = te_skip(&name, "_ap");
  te_skip(&name, "_flat");
  te_skip(&name, "_cacheopts");
  form->opcode = !reads                        ? TILEEMU_OP_STORE2D
                 : te_skip(&name, "_prefetch") ? TILEEMU_OP_PREFETCH2D
                                               : TILEEMU_OP_LOAD2D;
  te_skip(&name, "_cacheopts");
  form->shape.transpose = te_skip(&name, "_transpose");
  form->shape.transform = te_skip(&name, "_transform");
  te_skip(&name, "_cacheopts");
  return parse_shape(name, lanes, &form->shape);
}

/* The operands are the payload's address, and what to add to its x and y. */
static LLVMValueRef moved_payload(te_builtin *call) {
  te_ir *ir = call->ir;
  if (!te_is_pointer(te_builtin_type(call, 0)) || te_builtin_type(call, 1) != ir->i32 ||
      te_builtin_type(call, 2) != ir->i32)
    return NULL;
  LLVMTypeRef type = LLVMVectorType(ir->i32, PAYLOAD_DWORDS);
  LLVMValueRef offsets = LLVMConstNull(type);
  for (uint32_t i = 0; i < 2; i++) offsets = te_ir_set(ir, offsets, X_DWORD + i, call->arguments[1 + i]);
  return LLVMBuildAdd(call->builder, te_ir_load(ir, type, call->arguments[0]), offsets, "");
}

/* After the address come the values of a store, and perhaps cache controls. */
static LLVMValueRef lower_block(te_builtin *call, const char *name) {
  te_block_call block = {0};
  bool has_payload = false;
  if (!parse_form(name, call->ir->lanes, &block.form, &has_payload)) return NULL;
  const bool stores = block.form.opcode == TILEEMU_OP_STORE2D;
  const uint32_t values = has_payload ? 3 : 5;
  if (call->count != values + stores && call->count != values + stores + 1) return NULL;
  LLVMValueRef surface[5];
  if (has_payload ? !(block.payload = moved_payload(call))
                  : !te_surface_from_limits(call, call->arguments[4], surface))
    return NULL;
  block.surface = has_payload ? NULL : surface;
  /* Intel's compiler reads two half registers as one block, but for dwords. */
  const te_block_shape *shape = &block.form.shape;
  const bool packed = !has_payload && shape->count == 2 && shape->height == 1 && shape->element_bits != 32 &&
                      shape->element_bits * shape->width == 4 * TE_GRF_BYTES;
  return te_lower_block_in_registers(call, &block, stores ? call->arguments[values] : NULL, packed);
}

/* As in Intel's compiler, a payload is a variable of the place that makes it. */
static LLVMValueRef new_payload(te_builtin *call) {
  LLVMValueRef variable = te_ir_variable(call->ir, LLVMVectorType(call->ir->i32, PAYLOAD_DWORDS), 32);
  return LLVMBuildPointerCast(call->builder, variable, call->result, "");
}

/* The operands are the members of te_payload, but that the last three are real sizes. */
static LLVMValueRef create_payload(te_builtin *call) {
  te_ir *ir = call->ir;
  if (call->count != 9 || !te_is_pointer(call->result) || te_builtin_type(call, 0) != ir->i64) return NULL;
  for (uint32_t i = 1; i < call->count; i++)
    if (te_builtin_type(call, i) != ir->i32) return NULL;
  LLVMValueRef payload = new_payload(call), shape = LLVMConstNull(LLVMVectorType(ir->i8, 4));
  for (uint32_t i = 0; i < 3; i++) {
    LLVMValueRef limit =
        LLVMBuildSub(call->builder, call->arguments[6 + i], te_ir_integer(ir, ir->i32, 1), "");
    shape = te_ir_set(ir, shape, i, LLVMBuildTrunc(call->builder, limit, ir->i8, ""));
  }
  call->arguments[6] = shape;
  for (uint32_t i = 0; i < 7; i++)
    te_ir_store(ir, call->arguments[i], te_ir_offset(ir, payload, i ? 4 + 4 * i : 0));
  return payload;
}

static LLVMValueRef copy_payload(te_builtin *call) {
  if (call->count != 1 || !te_is_pointer(call->result) || !te_is_pointer(te_builtin_type(call, 0)))
    return NULL;
  LLVMValueRef copy = new_payload(call);
  te_ir_store(call->ir,
              te_ir_load(call->ir, LLVMVectorType(call->ir->i32, PAYLOAD_DWORDS), call->arguments[0]), copy);
  return copy;
}

static LLVMValueRef change_payload(te_builtin *call, const char *name, bool adds) {
  static const struct {
    const char *name;
    uint32_t offset;
  } members[] = {{"Base", offsetof(te_payload, base)},     {"Width", offsetof(te_payload, width)},
                 {"Height", offsetof(te_payload, height)}, {"Heigth", offsetof(te_payload, height)} /* sic */,
                 {"Pitch", offsetof(te_payload, pitch)},   {"BlockX", offsetof(te_payload, x)},
                 {"BlockY", offsetof(te_payload, y)}};
  te_ir *ir = call->ir;
  for (size_t i = 0; i < TE_COUNT(members); i++) {
    LLVMTypeRef type = members[i].offset == offsetof(te_payload, base) ? ir->i64 : ir->i32;
    if (strcmp(name, members[i].name) != 0 || call->count != 2 || !te_is_pointer(te_builtin_type(call, 0)) ||
        te_builtin_type(call, 1) != type)
      continue;
    LLVMValueRef member = te_ir_offset(ir, call->arguments[0], members[i].offset), value = call->arguments[1];
    if (adds) value = LLVMBuildAdd(call->builder, te_ir_load(ir, type, member), value, "");
    return te_ir_store(ir, value, member);
  }
  return NULL;
}

LLVMValueRef te_lower_igc_block(te_builtin *call, const char *name) {
  if (te_skip(&name, "block_")) return lower_block(call, name);
  if (strcmp(name, "createBlock2DAddressPayload") == 0) return create_payload(call);
  if (strcmp(name, "copyBlock2DAddressPayload") == 0) return copy_payload(call);
  if (te_skip(&name, "setBlock2DAddressPayload")) return change_payload(call, name, false);
  return te_skip(&name, "addBlock2DAddressPayload") ? change_payload(call, name, true) : NULL;
}
