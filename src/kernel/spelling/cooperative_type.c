/* Gives cooperative matrices their storage. LLVM cannot change the type of a value, so this edits the text.
 */
#include "kernel/lower/lower.h"
#include "kernel/spelling/cooperative.h"
#include <stdlib.h>

enum { SCOPE_SUB_GROUP = 3, MAX_SIDE = 128, DEEPEST_DERIVATION = 64 };

static const char type_name[] = "spirv.CooperativeMatrixKHR";

/* Fills in what follows from the use, the element's size, the rows and the columns. */
static bool cut_into_tiles(te_cooperative *matrix) {
  const uint32_t bytes = matrix->element_bytes, k = 4 * TE_DPAS_DEPTH / bytes;
  const bool is_a = matrix->use == TE_MATRIX_A, is_b = matrix->use == TE_MATRIX_B;
  if (matrix->rows == 0 || matrix->rows > MAX_SIDE || matrix->columns == 0 || matrix->columns > MAX_SIDE)
    return false;
  matrix->tile_rows = is_b ? k : matrix->rows < TE_DPAS_MAX_ROWS ? matrix->rows : TE_DPAS_MAX_ROWS;
  matrix->tile_columns = is_a ? k : TE_SUBGROUP_SIZE;
  matrix->tiles_down = matrix->rows / matrix->tile_rows;
  matrix->tiles_across = matrix->columns / matrix->tile_columns;
  matrix->packing = is_b ? 4 / bytes : is_a && bytes == 1 ? 2 : 1;
  matrix->units_down = is_b ? matrix->rows / matrix->packing : matrix->rows;
  matrix->row_units = is_a ? k / matrix->packing : TE_SUBGROUP_SIZE;
  return matrix->rows % matrix->tile_rows == 0 && matrix->columns % matrix->tile_columns == 0;
}

static uint32_t room_of(const te_cooperative *matrix) {
  const uint32_t steps = (matrix->units_down * matrix->row_units + TE_SUBGROUP_SIZE - 1) / TE_SUBGROUP_SIZE;
  return steps * matrix->tiles_across * matrix->packing;
}

/* `text` follows the type's name: `", ELEMENT, SCOPE, ROWS, COLUMNS, USE)`. Returns its end, or NULL. */
static const char *write_storage(FILE *out, const char *text) {
  static const struct {
    const char *name;
    uint32_t bytes;
  } elements[] = {{"i8", 1}, {"i16", 2}, {"half", 2}, {"bfloat", 2}, {"i32", 4}, {"float", 4}};
  size_t element = 0;
  if (!te_skip(&text, "\", ")) return NULL;
  while (element < TE_COUNT(elements) && !te_skip(&text, elements[element].name)) element++;
  uint32_t numbers[4];
  for (size_t i = 0; i < TE_COUNT(numbers); i++)
    if (!te_skip(&text, ", ") || !te_skip_number(&text, &numbers[i])) return NULL;
  if (element == TE_COUNT(elements) || !te_skip(&text, ")") || numbers[0] != SCOPE_SUB_GROUP ||
      numbers[3] > TE_MATRIX_SUMS)
    return NULL;
  te_cooperative matrix = {.use = (te_matrix_use)numbers[3],
                           .element_bytes = elements[element].bytes,
                           .rows = numbers[1],
                           .columns = numbers[2]};
  if (!cut_into_tiles(&matrix)) return NULL;
  fprintf(out, "{ <%u x %s>, [0 x [%u x [%u x [%u x i8]]]] }", room_of(&matrix), elements[element].name,
          matrix.rows, matrix.columns, numbers[3]);
  return text;
}

static void write_retyped(FILE *out, const char *text) {
  static const char opening[] = "target(\"";
  for (const char *found; (found = strstr(text, opening));) {
    fwrite(text, 1, (size_t)(found - text), out);
    const char *name = found + strlen(opening), *rest = name;
    text = te_skip(&rest, type_name) ? write_storage(out, rest) : NULL;
    if (text) continue;
    fputs(opening, out);
    text = name;
  }
  fputs(text, out);
}

bool te_is_opaque_matrix(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind &&
         strcmp(LLVMGetTargetExtTypeName(type), type_name) == 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than LLVM has gone to read the type */
static bool holds_matrix(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) return holds_matrix(LLVMGetElementType(type));
  for (unsigned i = 0; LLVMGetTypeKind(type) == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type);
       i++)
    if (holds_matrix(LLVMStructGetTypeAtIndex(type, i))) return true;
  return te_is_opaque_matrix(type);
}

/* Whether anything counts bytes from this pointer, which would be those of the opaque type. */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool is_measured(LLVMValueRef pointer, uint32_t depth) {
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    const bool steps = LLVMIsAGetElementPtrInst(user);
    if (LLVMIsAMemCpyInst(user) || LLVMIsAMemMoveInst(user) ||
        (steps && LLVMGetTypeKind(LLVMGetGEPSourceElementType(user)) == LLVMIntegerTypeKind &&
         !LLVMIsNull(LLVMGetOperand(user, 1))))
      return true;
    const bool leaves_matrices = steps && !holds_matrix(LLVMGetGEPSourceElementType(user));
    if ((steps || LLVMIsABitCastInst(user) || LLVMIsAAddrSpaceCastInst(user)) && !leaves_matrices &&
        depth < DEEPEST_DERIVATION && is_measured(user, depth + 1))
      return true;
  }
  return false;
}

static bool check_variables(const char *path, LLVMValueRef function, te_error *error) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef value = LLVMGetFirstInstruction(block); value; value = LLVMGetNextInstruction(value))
      if (LLVMIsAAllocaInst(value) && holds_matrix(LLVMGetAllocatedType(value)) && is_measured(value, 0))
        return TE_FAIL(error,
                       "%s: a variable that holds a cooperative matrix is copied or indexed by bytes, but a "
                       "matrix has no size; the function is %s",
                       path, te_ir_name(function));
  return true;
}

bool te_retype_matrices(const char *path, LLVMModuleRef module, char **text, te_error *error) {
  bool has_matrices = false;
  *text = NULL;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    has_matrices |= te_is_opaque_matrix(LLVMGetReturnType(LLVMGlobalGetValueType(function))) ||
                    strstr(te_ir_name(function), "__spirv_CooperativeMatrix");
  if (!has_matrices) return true;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    if (!check_variables(path, function, error)) return false;
  size_t size = 0;
  FILE *out = open_memstream(text, &size);
  if (!out) return TE_FAIL(error, "%s: out of memory", path);
  char *original = LLVMPrintModuleToString(module);
  write_retyped(out, original);
  LLVMDisposeMessage(original);
  const bool written = !ferror(out);
  return (fclose(out) == 0 && written) || TE_FAIL(error, "%s: out of memory", path);
}

bool te_cooperative_of(LLVMTypeRef type, te_cooperative *matrix) {
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind || LLVMCountStructElementTypes(type) != 2) return false;
  LLVMTypeRef elements = LLVMStructGetTypeAtIndex(type, 0), label = LLVMStructGetTypeAtIndex(type, 1);
  uint64_t numbers[4];
  for (size_t i = 0; i < TE_COUNT(numbers); i++, label = LLVMGetElementType(label)) {
    if (LLVMGetTypeKind(label) != LLVMArrayTypeKind) return false;
    numbers[i] = LLVMGetArrayLength2(label);
  }
  tileemu_type element = TILEEMU_U8;
  if (LLVMGetTypeKind(elements) != LLVMVectorTypeKind || !te_ir_element_type(elements, false, &element) ||
      te_types[element].bits > 32 || numbers[3] > TE_MATRIX_SUMS)
    return false;
  *matrix = (te_cooperative){.element = LLVMGetElementType(elements),
                             .use = (te_matrix_use)numbers[3],
                             .element_bytes = te_types[element].bits / 8,
                             .rows = (uint32_t)numbers[1],
                             .columns = (uint32_t)numbers[2]};
  return cut_into_tiles(matrix) && te_ir_components(elements) == room_of(matrix);
}
