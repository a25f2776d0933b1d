/* SPV_KHR_cooperative_matrix and Intel's additions to it, which SYCL's joint_matrix compiles to. */
#include "kernel/spelling/cooperative.h"
#include "kernel/run/collectives.h"
#include "kernel/spelling/spelling.h"
#include "num/dpas.h"

/* The units that a lane has of one tile. The last may be beyond the tile's rows. */
static uint32_t tile_units(const te_ir *ir, const te_cooperative *matrix) {
  return (matrix->units_down / matrix->tiles_down * matrix->row_units + ir->lanes - 1) / ir->lanes;
}

static LLVMTypeRef tile_type(const te_ir *ir, const te_cooperative *matrix) {
  return LLVMVectorType(LLVMIntTypeInContext(ir->context, 8 * matrix->element_bytes * matrix->packing),
                        tile_units(ir, matrix));
}

/* Where a lane keeps element `index` of its part of a tile. Tiles count along their rows. */
static uint32_t element_index(const te_ir *ir, const te_cooperative *matrix, uint32_t tile, uint32_t index) {
  const uint32_t step = tile / matrix->tiles_across * tile_units(ir, matrix) + index / matrix->packing;
  return (step * matrix->tiles_across + tile % matrix->tiles_across) * matrix->packing +
         index % matrix->packing;
}

static LLVMValueRef get_tile(te_ir *ir, const te_cooperative *matrix, LLVMValueRef value, uint32_t tile) {
  const uint32_t count = tile_units(ir, matrix) * matrix->packing;
  LLVMValueRef indices[TE_MAX_LANES], elements = LLVMBuildExtractValue(ir->builder, value, 0, "");
  for (uint32_t i = 0; i < count; i++)
    indices[i] = LLVMConstInt(ir->i32, element_index(ir, matrix, tile, i), false);
  LLVMValueRef part =
      LLVMBuildShuffleVector(ir->builder, elements, elements, LLVMConstVector(indices, count), "");
  return LLVMBuildBitCast(ir->builder, part, tile_type(ir, matrix), "");
}

static LLVMValueRef set_tile(te_ir *ir, const te_cooperative *matrix, LLVMValueRef value, uint32_t tile,
                             LLVMValueRef units) {
  const uint32_t count = tile_units(ir, matrix) * matrix->packing;
  LLVMValueRef part = LLVMBuildBitCast(ir->builder, units, LLVMVectorType(matrix->element, count), "");
  LLVMValueRef elements = LLVMBuildExtractValue(ir->builder, value, 0, "");
  for (uint32_t i = 0; i < count; i++)
    elements = te_ir_set(ir, elements, element_index(ir, matrix, tile, i), te_ir_get(ir, part, i));
  return LLVMBuildInsertValue(ir->builder, value, elements, 0, "");
}

/* Where each member of te_tile_arguments, and then the matrix, is among a call's operands. 0 if it is not. */
typedef struct access_row {
  const char *name;
  uint32_t operands[TE_TILE_OPERANDS], matrix;
} access_row;

static LLVMValueRef lower_access(te_builtin *call, const access_row *row) {
  te_ir *ir = call->ir;
  te_cooperative matrix;
  if (call->count <= row->operands[TE_TILE_OPERANDS - 1] || !te_is_pointer(te_builtin_type(call, 0)) ||
      !te_cooperative_of(row->matrix ? te_builtin_type(call, row->matrix) : call->result, &matrix))
    return NULL;
  LLVMValueRef arguments[TE_TILE_OPERANDS + 1] = {call->arguments[0]};
  for (uint32_t i = 1; i < TE_TILE_OPERANDS; i++) {
    LLVMValueRef given = row->operands[i] ? call->arguments[row->operands[i]] : LLVMConstNull(ir->i32);
    if (LLVMGetTypeKind(LLVMTypeOf(given)) != LLVMIntegerTypeKind) return NULL;
    arguments[i] =
        LLVMBuildIntCast2(call->builder, given, i == TE_TILE_OPERANDS - 1 ? ir->i64 : ir->i32, true, "");
  }
  LLVMValueRef value = row->matrix ? call->arguments[row->matrix] : LLVMConstNull(call->result);
  for (uint32_t tile = 0; tile < matrix.tiles_down * matrix.tiles_across; tile++) {
    if (row->matrix) arguments[TE_TILE_OPERANDS] = get_tile(ir, &matrix, value, tile);
    te_builtin run = te_builtin_instead(call, "", row->matrix ? ir->void_type : tile_type(ir, &matrix),
                                        TE_TILE_OPERANDS + (row->matrix != 0), arguments);
    te_builtin_call_site(&run)->tile = (te_tile_site){matrix.use,
                                                      matrix.element_bytes,
                                                      tile / matrix.tiles_across * matrix.tile_rows,
                                                      tile % matrix.tiles_across * matrix.tile_columns,
                                                      matrix.tile_rows,
                                                      matrix.tile_columns,
                                                      .stores = row->matrix != 0,
                                                      .checked = row->operands[1] != 0};
    LLVMValueRef units = te_builtin_wait(&run, TE_SCOPE_FULL_SUB_GROUP, te_run_tile);
    if (!row->matrix) value = set_tile(ir, &matrix, value, tile, units);
  }
  return value;
}

/* The operand mask. B's bit of sign is the one above A's. */
enum { SIGNED_A = 0x1, SATURATES = 0x10, BF16_FACTORS = 0x40 };

/* DPC++ does not always say that floats are tf32, and DPAS has no other. */
static tileemu_type factor_type(const te_cooperative *matrix, bool is_signed, bool is_bf16) {
  tileemu_type type = TILEEMU_U8;
  te_ir_element_type(matrix->element, is_signed, &type);
  if (type == TILEEMU_F32) return TILEEMU_TF32;
  return is_bf16 && matrix->element_bytes == 2 ? TILEEMU_BF16 : type;
}

static LLVMValueRef lower_multiply(te_builtin *call) {
  te_ir *ir = call->ir;
  te_cooperative a, b, c, d;
  te_dpas_form form;
  uint32_t mask = 0;
  if ((call->count != 3 && !te_builtin_constant(call, 3, &mask)) ||
      !te_cooperative_of(te_builtin_type(call, 0), &a) || !te_cooperative_of(te_builtin_type(call, 1), &b) ||
      !te_cooperative_of(te_builtin_type(call, 2), &c) || !te_cooperative_of(call->result, &d))
    return NULL;
  if (a.use != TE_MATRIX_A || b.use != TE_MATRIX_B || c.use != TE_MATRIX_SUMS || d.use != TE_MATRIX_SUMS ||
      a.columns != b.rows || a.rows != c.rows || b.columns != c.columns || c.rows != d.rows ||
      c.columns != d.columns)
    return te_builtin_refuse(call,
                             "it needs an A of MxK, a B of KxN and sums of MxN, not %ux%u, %ux%u and %ux%u",
                             a.rows, a.columns, b.rows, b.columns, c.rows, c.columns);
  if (mask & SATURATES) return te_builtin_refuse(call, "DPAS has no saturating accumulation");
  form.a = factor_type(&a, mask & SIGNED_A, mask & BF16_FACTORS);
  form.b = factor_type(&b, mask & SIGNED_A << 1, mask & BF16_FACTORS);
  form.rows = c.tile_rows;
  te_sum_type(d.element, &form.d);
  LLVMValueRef result = LLVMConstNull(call->result);
  for (uint32_t tile = 0; tile < c.tiles_down * c.tiles_across; tile++) {
    LLVMValueRef sums = get_tile(ir, &c, call->arguments[2], tile);
    te_sum_type(c.element, &form.c);
    for (uint32_t k = 0; k < b.tiles_down; k++, form.c = form.d) {
      const LLVMValueRef operands[] = {
          get_tile(ir, &a, call->arguments[0], tile / c.tiles_across * a.tiles_across + k),
          get_tile(ir, &b, call->arguments[1], k * b.tiles_across + tile % c.tiles_across), sums};
      if (!(sums = te_lower_dpas(call, &form, operands, tile_type(ir, &d)))) return NULL;
    }
    result = set_tile(ir, &d, result, tile, sums);
  }
  return result;
}

/* `value` `opcode` `number`, in dwords. */
static LLVMValueRef with(te_ir *ir, LLVMValueRef value, LLVMOpcode opcode, uint32_t number) {
  return LLVMBuildBinOp(ir->builder, opcode, value, LLVMConstInt(ir->i32, number, false), "");
}

static LLVMValueRef lane_of(const te_builtin *call) {
  return te_ask(call->ir, "sub_group_local_id", LLVMConstNull(call->ir->i32), call->ir->i32);
}

/* With an odd number of rows, the upper lanes may have fewer elements than the lower. */
static LLVMValueRef lower_length(te_builtin *call, const te_cooperative *matrix) {
  te_ir *ir = call->ir;
  const uint32_t rows_per_step = ir->lanes / matrix->row_units;
  LLVMValueRef rows = LLVMConstInt(ir->i32, matrix->units_down + rows_per_step - 1, false);
  if (matrix->units_down % rows_per_step)
    rows = LLVMBuildSub(call->builder, rows, with(ir, lane_of(call), LLVMUDiv, matrix->row_units), "");
  LLVMValueRef length =
      with(ir, with(ir, rows, LLVMUDiv, rows_per_step), LLVMMul, matrix->tiles_across * matrix->packing);
  return LLVMBuildIntCast2(call->builder, length, call->result, false, "");
}

/* The row and column of the lane's element `index`. */
static LLVMValueRef coordinates_of(te_ir *ir, const te_cooperative *matrix, LLVMValueRef lane,
                                   LLVMValueRef index) {
  LLVMValueRef unit = with(ir, index, LLVMUDiv, matrix->packing),
               step = with(ir, unit, LLVMUDiv, matrix->tiles_across);
  LLVMValueRef in_tiles = LLVMBuildAdd(ir->builder, with(ir, step, LLVMMul, ir->lanes), lane, "");
  LLVMValueRef place[] = {with(ir, in_tiles, LLVMUDiv, matrix->row_units),
                          with(ir, in_tiles, LLVMURem, matrix->row_units)};
  LLVMValueRef *packed = &place[matrix->use != TE_MATRIX_B];
  *packed = LLVMBuildAdd(ir->builder, with(ir, *packed, LLVMMul, matrix->packing),
                         with(ir, index, LLVMURem, matrix->packing), "");
  place[1] = LLVMBuildAdd(
      ir->builder, place[1],
      with(ir, with(ir, unit, LLVMURem, matrix->tiles_across), LLVMMul, matrix->tile_columns), "");
  return te_ir_set(ir, te_ir_set(ir, LLVMConstNull(LLVMVectorType(ir->i32, 2)), 0, place[0]), 1, place[1]);
}

/* The checked form takes a row, a column, a height and a width first, and is zero outside those bounds. */
static LLVMValueRef lower_construct(te_builtin *call, bool checked) {
  te_ir *ir = call->ir;
  te_cooperative matrix;
  if (call->count != (checked ? 5 : 1) || !te_cooperative_of(call->result, &matrix)) return NULL;
  LLVMValueRef value = call->arguments[call->count - 1], zero = LLVMConstNull(call->result);
  /* DPC++'s bfloat16 is a structure. */
  if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMStructTypeKind &&
      LLVMCountStructElementTypes(LLVMTypeOf(value)) == 1)
    value = LLVMBuildExtractValue(call->builder, value, 0, "");
  if (te_is_pointer(LLVMTypeOf(value))) value = te_ir_load(ir, matrix.element, value);
  if (LLVMTypeOf(value) != matrix.element) return NULL;
  LLVMValueRef elements = te_ir_splat(ir, value, LLVMStructGetTypeAtIndex(call->result, 0));
  for (uint32_t i = 0; checked && i < 4; i++)
    if (te_builtin_type(call, i) != ir->i32) return NULL;
  LLVMValueRef lane = checked ? lane_of(call) : NULL;
  for (uint32_t i = 0; checked && i < te_ir_components(LLVMTypeOf(elements)); i++) {
    LLVMValueRef place = coordinates_of(ir, &matrix, lane, LLVMConstInt(ir->i32, i, false)), kept = value;
    for (uint32_t axis = 0; axis < 2; axis++) {
      LLVMValueRef at = LLVMBuildAdd(call->builder, te_ir_get(ir, place, axis), call->arguments[axis], "");
      kept = LLVMBuildSelect(call->builder,
                             LLVMBuildICmp(call->builder, LLVMIntULT, at, call->arguments[2 + axis], ""),
                             kept, LLVMConstNull(matrix.element), "");
    }
    elements = te_ir_set(ir, elements, i, kept);
  }
  return LLVMBuildInsertValue(call->builder, zero, elements, 0, "");
}

/* A pointer says nothing of its matrix, so the size of an element comes from the mangled name. */
static LLVMValueRef lower_access_chain(te_builtin *call) {
  static const struct {
    const char *name;
    uint32_t bytes;
  } elements[] = {{"char_", 1}, {"short_", 2}, {"half_", 2}, {"bfloat", 2}, {"int_", 4}, {"float_", 4}};
  static const char marker[] = "CooperativeMatrixKHR__";
  const char *name = strstr(te_ir_callee(call->instruction), marker);
  if (!name || call->count != 2 || te_builtin_type(call, 0) != call->result || !te_is_pointer(call->result) ||
      LLVMGetTypeKind(te_builtin_type(call, 1)) != LLVMIntegerTypeKind)
    return NULL;
  name += strlen(marker);
  te_skip(&name, "u");
  for (size_t i = 0; i < TE_COUNT(elements); i++)
    if (te_skip(&name, elements[i].name))
      return LLVMBuildGEP2(call->builder, LLVMIntTypeInContext(call->ir->context, 8 * elements[i].bytes),
                           call->arguments[0], &call->arguments[1], 1, "");
  return NULL;
}

static LLVMValueRef refuse_opaque(te_builtin *call, LLVMTypeRef type) {
  char *text = LLVMPrintTypeToString(type);
  te_builtin_refuse(call,
                    "DPAS has no tiles for %s. A matrix belongs to a sub-group and has up to 128 rows and "
                    "columns: M is 1 to 8 or a multiple of 8, N is a multiple of 16, and K of 32 bytes",
                    text);
  LLVMDisposeMessage(text);
  return NULL;
}

static LLVMValueRef lower_query(te_builtin *call, const char *name) {
  te_cooperative matrix;
  if (call->count == 0 || !te_cooperative_of(te_builtin_type(call, 0), &matrix)) return NULL;
  if (te_skip(&name, "LengthKHR") && LLVMGetTypeKind(call->result) == LLVMIntegerTypeKind)
    return lower_length(call, &matrix);
  if (!te_skip(&name, "GetElementCoordINTEL") || call->count != 2 ||
      LLVMGetTypeKind(te_builtin_type(call, 1)) != LLVMIntegerTypeKind)
    return NULL;
  return coordinates_of(call->ir, &matrix, lane_of(call),
                        LLVMBuildIntCast2(call->builder, call->arguments[1], call->ir->i32, false, ""));
}

LLVMValueRef te_lower_cooperative(te_builtin *call, const char *name) {
  static const access_row accesses[] = {{"LoadKHR", {0, 0, 0, 1, 0, 0, 2}, 0},
                                        {"StoreKHR", {0, 0, 0, 2, 0, 0, 3}, 1},
                                        {"LoadCheckedINTEL", {0, 1, 2, 3, 4, 5, 6}, 0},
                                        {"StoreCheckedINTEL", {0, 1, 2, 4, 5, 6, 7}, 3}};
  if (te_is_opaque_matrix(call->result)) return refuse_opaque(call, call->result);
  if (te_skip(&name, "CompositeConstruct")) return lower_construct(call, false);
  if (te_skip(&name, "AccessChain")) return lower_access_chain(call);
  if (!te_skip(&name, "CooperativeMatrix") && !te_skip(&name, "JointMatrix")) return NULL;
  for (size_t i = 0; i < TE_COUNT(accesses); i++)
    if (te_skip(&name, accesses[i].name)) return lower_access(call, &accesses[i]);
  if (te_skip(&name, "MulAddKHR")) return lower_multiply(call);
  if (te_skip(&name, "ConstructCheckedINTEL")) return lower_construct(call, true);
  if (te_skip(&name, "PrefetchINTEL")) return te_lower_hint(call);
  return lower_query(call, name);
}
