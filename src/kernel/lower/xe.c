/* The OpenCL builtins that are Xe instructions. Their shapes and types are read from their names. */
#include "kernel/lower/xe.h"
#include "kernel/run/collectives.h"
#include "text/names.h"

static bool parse_block(const char *name, te_block_form *form) {
  te_block_shape *shape = &form->shape;
  *shape = (te_block_shape){0};
  if (te_skip(&name, "read_"))
    form->opcode = TILEEMU_OP_LOAD2D;
  else if (te_skip(&name, "write_"))
    form->opcode = TILEEMU_OP_STORE2D;
  else if (te_skip(&name, "prefetch_"))
    form->opcode = TILEEMU_OP_PREFETCH2D;
  else
    return false;
  shape->transform = te_skip(&name, "transform_");
  shape->transpose = te_skip(&name, "transpose_");
  return te_skip_number(&name, &shape->element_bits) && te_skip(&name, "b_") &&
         te_skip_number(&name, &shape->height) && te_skip(&name, "r") &&
         te_skip_number(&name, &shape->width) && te_skip(&name, "x") &&
         te_skip_number(&name, &shape->count) && strcmp(name, "c") == 0;
}

static LLVMValueRef refuse_lanes(te_builtin *call, const char *extension) {
  return te_builtin_refuse(call,
                           "cl_intel_subgroup_%s defines it only for sub-groups of 16, and this kernel has "
                           "%u: give it intel_reqd_sub_group_size(16)",
                           extension, call->ir->lanes);
}

static LLVMValueRef lower_block(te_builtin *call, const char *name) {
  te_block_call block = {.surface = call->arguments, .in_extension = true};
  if (!parse_block(name, &block.form) || call->count != 5U + (block.form.opcode != TILEEMU_OP_PREFETCH2D))
    return NULL;
  if (call->ir->lanes != TE_SUBGROUP_SIZE) return refuse_lanes(call, "2d_block_io");
  return te_lower_block_in_memory(call, &block, call->arguments[5]);
}

static bool parse_factor(const char **name, tileemu_type *type) {
  char word[8] = {0};
  const size_t length = strcspn(*name, "_");
  if (length >= sizeof word || (*name)[length] != '_') return false;
  memcpy(word, *name, length);
  if (word[0] == 'i') word[0] = 's';
  uint32_t value = 0;
  if (!te_name_find(&te_type_names, word, length, &value)) return false;
  *type = (tileemu_type)value;
  *name += length + 1;
  return true;
}

static LLVMValueRef lower_multiply(te_builtin *call, const char *name) {
  te_dpas_form form;
  uint32_t k = 0;
  if (!parse_factor(&name, &form.a) || !parse_factor(&name, &form.b) || !te_skip(&name, "matrix_mad_k") ||
      !te_skip_number(&name, &k) || *name || call->count != 3 || k != te_dpas_k(form.b, form.a) ||
      !te_sum_type(te_builtin_type(call, 2), &form.c) || !te_sum_type(call->result, &form.d))
    return NULL;
  if (call->ir->lanes != TE_SUBGROUP_SIZE) return refuse_lanes(call, "matrix_multiply_accumulate");
  if (te_ir_scalar(te_builtin_type(call, 0)) == call->ir->i32)
    return te_builtin_refuse(call, "with ints for A it is the overload for sub-groups of 8, which Xe2 lacks: "
                                   "give each of 16 lanes a short of each row");
  form.rows = te_ir_components(call->result);
  return te_lower_dpas(call, &form, call->arguments, call->result);
}

enum { MAX_RUN_BYTES = 128 }; /* for each lane */

static LLVMValueRef lower_block_1d(te_builtin *call, tileemu_opcode opcode) {
  const bool reads = opcode == TILEEMU_OP_GATHER;
  if (call->count != (reads ? 1 : 2) || !te_is_pointer(te_builtin_type(call, 0))) return NULL;
  te_call_site *call_site = te_builtin_call_site(call);
  if (!call_site) return NULL;
  const uint32_t bytes = reads ? call_site->result.bytes : call_site->operands[1].bytes;
  if (bytes == 0 || bytes > MAX_RUN_BYTES) return NULL;
  call_site->opcode = opcode;
  return te_builtin_wait(call, TE_SCOPE_FULL_SUB_GROUP, te_run_block_1d);
}

static LLVMValueRef lower_dot(te_builtin *call, const char *name) {
  const bool saturates = te_skip(&name, "_acc_sat"), packed = te_skip(&name, "_4x8packed_");
  LLVMTypeRef i32 = call->ir->i32, factor = packed ? i32 : LLVMVectorType(call->ir->i8, 4);
  if (call->count != 2U + saturates || te_builtin_type(call, 0) != factor ||
      te_builtin_type(call, 1) != factor || call->result != i32 ||
      (saturates && te_builtin_type(call, 2) != i32) || (packed ? strspn(name, "su") != 2 : *name != 0))
    return NULL;
  const bool a_signed = packed ? name[0] == 's' : te_builtin_signed(call, 0);
  const bool b_signed = packed ? name[1] == 's' : te_builtin_signed(call, 1);
  /* SUDot takes the signed factor first. */
  if (!a_signed && b_signed) {
    LLVMValueRef first = call->arguments[0];
    call->arguments[0] = call->arguments[1];
    call->arguments[1] = first;
  }
  const bool any_signed = a_signed || b_signed, both_signed = a_signed && b_signed;
  call->unsigned_mask = both_signed ? 0 : any_signed ? 2 : 7;
  te_call_site *call_site = te_builtin_call_site(call);
  static const tileemu_opcode opcodes[2][3] = {
      {TILEEMU_OP_UDOT, TILEEMU_OP_SUDOT, TILEEMU_OP_SDOT},
      {TILEEMU_OP_UDOTACCSAT, TILEEMU_OP_SUDOTACCSAT, TILEEMU_OP_SDOTACCSAT}};
  call_site->opcode = opcodes[saturates][a_signed + b_signed];
  call_site->result.type = any_signed ? TILEEMU_S32 : TILEEMU_U32;
  return te_builtin_wait(call, TE_SCOPE_ACTIVE_LANES, te_run_dot);
}

LLVMValueRef te_lower_xe(te_builtin *call) {
  const char *name = call->name;
  if (te_skip(&name, "dot")) return lower_dot(call, name);
  if (!te_skip(&name, "intel_sub_group_")) return NULL;
  if (te_skip(&name, "2d_block_")) return lower_block(call, name);
  if (te_skip(&name, "block_read")) return lower_block_1d(call, TILEEMU_OP_GATHER);
  if (te_skip(&name, "block_write")) return lower_block_1d(call, TILEEMU_OP_SCATTER);
  return lower_multiply(call, name);
}
