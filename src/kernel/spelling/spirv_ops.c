/* SPIR-V's instructions that have no OpenCL name, or that Triton leaves under their own: 2D blocks, DPAS, dot
 * products, conversions and predicated accesses; and SYCL's device library. */
#include "kernel/run/hooks.h"
#include "kernel/spelling/spelling.h"
#include "num/dpas.h"

/* SPV_INTEL_2d_block_io. The operands start with the element's size, width, height and count. */
static LLVMValueRef lower_block(te_builtin *call, const char *name) {
  static const struct {
    const char *name;
    te_block_form form;
    uint32_t surface, values; /* where they are among the operands */
  } rows[] = {{"LoadINTEL", {.opcode = TILEEMU_OP_LOAD2D}, 4, 9},
              {"LoadTransformINTEL", {TILEEMU_OP_LOAD2D, {.transform = true}}, 4, 9},
              {"LoadTransposeINTEL", {TILEEMU_OP_LOAD2D, {.transpose = true}}, 4, 9},
              {"StoreINTEL", {.opcode = TILEEMU_OP_STORE2D}, 5, 4},
              {"PrefetchINTEL", {.opcode = TILEEMU_OP_PREFETCH2D}, 4, 0}};
  for (size_t i = 0; i < TE_COUNT(rows); i++) {
    if (strcmp(name, rows[i].name) != 0 || call->count != (rows[i].values ? 10 : 9)) continue;
    te_block_call block = {rows[i].form, call->arguments + rows[i].surface, rows[i].surface,
                           .in_extension = true};
    te_block_shape *shape = &block.form.shape;
    uint32_t bytes = 0;
    if (!te_builtin_constant(call, 0, &bytes) || !te_builtin_constant(call, 1, &shape->width) ||
        !te_builtin_constant(call, 2, &shape->height) || !te_builtin_constant(call, 3, &shape->count))
      return te_builtin_refuse(call, "its element size, width, height and count must be constants");
    if (bytes > 8) return te_builtin_refuse(call, "an element has 1, 2, 4 or 8 bytes, not %u", bytes);
    shape->element_bits = 8 * bytes;
    return te_lower_block_in_memory(call, &block, call->arguments[rows[i].values]);
  }
  return NULL;
}

/* The operand mask of SPV_INTEL_subgroup_matrix_multiply_accumulate. B's bit is the one above A's. */
enum { SIGNED_A = 0x1, BF16_C = 0x4, BF16_RESULT = 0x8, TYPES_OF_A = 0x1550, KNOWN_BITS = 0x3FFF };

static bool factor_type(uint32_t mask, tileemu_type *type) {
  static const struct {
    uint32_t bit;
    tileemu_type types[2]; /* unsigned and signed */
  } rows[] = {{0x10, {TILEEMU_U8, TILEEMU_S8}},
              {0x40, {TILEEMU_U4, TILEEMU_S4}},
              {0x100, {TILEEMU_TF32, TILEEMU_TF32}},
              {0x400, {TILEEMU_F16, TILEEMU_F16}},
              {0x1000, {TILEEMU_BF16, TILEEMU_BF16}}};
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if ((mask & TYPES_OF_A) == rows[i].bit) {
      *type = rows[i].types[mask & SIGNED_A];
      return true;
    }
  return false;
}

static bool sum_type(LLVMTypeRef type, bool is_bf16, tileemu_type *sum) {
  return te_sum_type(type, sum) && is_bf16 == (*sum == TILEEMU_BF16);
}

/* The specification makes N the size of the sub-group. Xe's is always 16, so Intel's compiler gives each of
 * 32 lanes every other row of each operand. */
static LLVMValueRef lower_multiply(te_builtin *call) {
  uint32_t k = 0, mask = 0;
  te_dpas_form form = {.rows = te_ir_components(call->result) * (call->ir->lanes / TE_SUBGROUP_SIZE)};
  if (call->count != 4 && call->count != 5) return NULL;
  if (!te_builtin_constant(call, 0, &k) || (call->count == 5 && !te_builtin_constant(call, 4, &mask)))
    return te_builtin_refuse(call, "its K and its operand mask must be constants");
  if (mask & ~(uint32_t)KNOWN_BITS || !factor_type(mask, &form.a) || !factor_type(mask >> 1, &form.b))
    return te_builtin_refuse(
        call, "the operand mask 0x%x must give A and B one each of int8, int4, tf32, f16 and bf16", mask);
  if (!sum_type(te_builtin_type(call, 3), mask & BF16_C, &form.c) ||
      !sum_type(call->result, mask & BF16_RESULT, &form.d))
    return te_builtin_refuse(call,
                             "the operand mask 0x%x must have 0x4 just if C is bf16, and 0x8 just if the "
                             "result is",
                             mask);
  const uint32_t real_k = te_dpas_k(form.b, form.a);
  if (real_k && k != real_k)
    return te_builtin_refuse(call, "K is %u for %s by %s, not %u", real_k, te_types[form.a].name,
                             te_types[form.b].name, k);
  return te_lower_dpas(call, &form, call->arguments + 1, call->result);
}

/* SPV_KHR_integer_dot_product. Scalar factors are packed, and a last operand names that format. */
static LLVMValueRef lower_dot(te_builtin *call, const char *name) {
  const char *signs = te_skip(&name, "SUDot")  ? "su"
                      : te_skip(&name, "SDot") ? "ss"
                      : te_skip(&name, "UDot") ? "uu"
                                               : NULL;
  const bool saturates = te_skip(&name, "AccSat");
  te_skip(&name, "KHR");
  if (!signs || (*name && !te_skip(&name, "_R")) || call->count < 2U + saturates) return NULL;
  LLVMTypeRef i32 = call->ir->i32;
  for (uint32_t i = 0; i < 2; i++)
    if (te_builtin_type(call, i) == LLVMVectorType(call->ir->i8, 4))
      call->arguments[i] = LLVMBuildBitCast(call->builder, call->arguments[i], i32, "");
  char opencl[32];
  snprintf(opencl, sizeof opencl, "dot%s_4x8packed_%s", saturates ? "_acc_sat" : "", signs);
  return te_lower_as(call, opencl, 2 + saturates, call->arguments);
}

/* SPV_INTEL_predicated_io. A lane whose predicate is false uses a variable of its own instead. */
static LLVMValueRef lower_predicated(te_builtin *call, bool stores) {
  te_ir *ir = call->ir;
  if (call->count < 3) return NULL;
  LLVMValueRef pointer = call->arguments[0], predicate = call->arguments[stores ? 2 : 1],
               value = call->arguments[stores ? 1 : 2];
  if (!te_is_pointer(LLVMTypeOf(pointer)) || LLVMTypeOf(predicate) != ir->i1 ||
      !LLVMTypeIsSized(LLVMTypeOf(value)))
    return NULL;
  LLVMValueRef spare = te_ir_variable(ir, LLVMTypeOf(value), 16);
  if (!stores) te_ir_store(ir, value, spare);
  spare = LLVMBuildPointerCast(call->builder, spare, LLVMTypeOf(pointer), "");
  pointer = LLVMBuildSelect(call->builder, predicate, pointer, spare, "");
  return stores ? te_ir_store(ir, value, pointer) : te_ir_load(ir, LLVMTypeOf(value), pointer);
}

/* OpenCL.std has OpenCL C's names, but for a sign in front. */
static LLVMValueRef lower_standard(te_builtin *call, const char *name) {
  call->name = name;
  if (te_skip(&call->name, "s_"))
    call->unsigned_mask = 0;
  else if (te_skip(&call->name, "u_"))
    call->unsigned_mask = UINT32_MAX;
  return te_lower_call(call);
}

static LLVMValueRef lower_renamed(te_builtin *call, const char *name) {
  static const char *const rows[][2] = {{"ConvertFToBF16INTEL", "intel_convert_bfloat16"},
                                        {"ConvertBF16ToFINTEL", "intel_convert_as_bfloat16"},
                                        {"RoundFToTF32INTEL", "intel_convert_tfloat32"},
                                        {"SubgroupBlockReadINTEL", "intel_sub_group_block_read"},
                                        {"SubgroupBlockWriteINTEL", "intel_sub_group_block_write"},
                                        {"SubgroupShuffleINTEL", "intel_sub_group_shuffle"},
                                        {"SubgroupShuffleXorINTEL", "intel_sub_group_shuffle_xor"},
                                        {"SubgroupShuffleUpINTEL", "intel_sub_group_shuffle_up"},
                                        {"SubgroupShuffleDownINTEL", "intel_sub_group_shuffle_down"}};
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if (te_skip(&name, rows[i][0])) return te_lower_as(call, rows[i][1], call->count, call->arguments);
  return NULL;
}

/* SYCL's runtime links these in, and `launch` has no runtime. They take their operand by reference. */
static LLVMValueRef lower_device_library(te_builtin *call, const char *name) {
  const bool narrows = strcmp(name, "ConvertFToBF16INTEL") == 0;
  if ((!narrows && strcmp(name, "ConvertBF16ToFINTEL") != 0) || call->count != 1 ||
      !te_is_pointer(te_builtin_type(call, 0)))
    return NULL;
  call->arguments[0] = te_ir_load(
      call->ir, narrows ? call->ir->f32 : LLVMInt16TypeInContext(call->ir->context), call->arguments[0]);
  return lower_renamed(call, name);
}

/* Their operands start with the condition, the file and the line. */
static const char *const assertions[] = {"__assert_fail", "__devicelib_assert_fail"};

void te_take_over_assertions(te_ir *ir) {
  for (size_t i = 0; i < TE_COUNT(assertions); i++) {
    LLVMValueRef defined = LLVMGetNamedFunction(ir->module, assertions[i]);
    if (!defined || LLVMIsDeclaration(defined) ||
        LLVMGetFunctionCallConv(defined) == LLVMSPIRKERNELCallConv || LLVMTypeOf(defined) != ir->pointer)
      continue;
    LLVMSetValueName2(defined, "", 0);
    LLVMReplaceAllUsesWith(defined,
                           LLVMAddFunction(ir->module, assertions[i], LLVMGlobalGetValueType(defined)));
  }
}

static LLVMValueRef lower_assertion(te_builtin *call) {
  te_ir *ir = call->ir;
  if (call->count < 3 || !te_is_pointer(te_builtin_type(call, 0)) ||
      !te_is_pointer(te_builtin_type(call, 1)) || te_builtin_type(call, 2) != ir->i32)
    return NULL;
  LLVMValueRef arguments[] = {LLVMConstInt(ir->i64, te_ir_site(ir, call->instruction), false),
                              LLVMBuildPtrToInt(call->builder, call->arguments[0], ir->i64, ""),
                              LLVMBuildPtrToInt(call->builder, call->arguments[1], ir->i64, ""),
                              call->arguments[2]};
  return te_ir_hook(ir, (te_host_fn *)te_item_fails_assertion, ir->void_type, 4, arguments);
}

LLVMValueRef te_lower_spirv(te_builtin *call) {
  const char *name = call->name;
  for (size_t i = 0; i < TE_COUNT(assertions); i++)
    if (strcmp(name, assertions[i]) == 0) return lower_assertion(call);
  if (te_skip(&name, "__devicelib_")) return lower_device_library(call, name);
  if (!te_skip(&name, "__spirv_")) return NULL;
  if (te_skip(&name, "ocl_")) return lower_standard(call, name);
  if (te_skip(&name, "Subgroup2DBlock")) return lower_block(call, name);
  if (te_skip(&name, "SubgroupMatrixMultiplyAccumulateINTEL")) return lower_multiply(call);
  if (te_skip(&name, "SubgroupBlockPrefetchINTEL")) return te_lower_hint(call);
  if (te_skip(&name, "PredicatedLoadINTEL")) return lower_predicated(call, false);
  if (te_skip(&name, "PredicatedStoreINTEL")) return lower_predicated(call, true);
  static LLVMValueRef (*const parts[])(te_builtin *, const char *) = {
      lower_dot, lower_renamed, te_lower_spirv_group, te_lower_cooperative};
  LLVMValueRef value = NULL;
  for (size_t i = 0; i < TE_COUNT(parts) && !value && !*call->refused; i++) value = parts[i](call, name);
  return value;
}
