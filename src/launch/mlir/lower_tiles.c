/* Rewrites the x86_amx type away: each tile value becomes a variable, and its intrinsics calls of the
 * runtime. */
#include "base/list.h"
#include "kernel/lower/lower.h"
#include "launch/mlir/tiles.h"
#include "text/names.h"
#include <stdlib.h>
#include <string.h>

typedef struct lowering {
  te_map variables;               /* from a tile value, or a variable that holds one, to its te_tile_value */
  TE_LIST(LLVMValueRef) replaced; /* to be erased at the end, since they use each other */
  te_tile_registers *tiles;
} lowering;

static bool is_tile(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMX86_AMXTypeKind;
}

static LLVMValueRef variable_of(te_ir *ir, lowering *state, LLVMValueRef value) {
  te_map_value known = te_map_get(&state->variables, (uintptr_t)value);
  if (known.pointer) return known.pointer;
  known.pointer = te_ir_variable(ir, LLVMArrayType2(ir->i8, sizeof(te_tile_value)), alignof(te_tile_value));
  ir->exhausted |= !te_map_put(&state->variables, (uintptr_t)value, known);
  return known.pointer;
}

static void copy(te_ir *ir, lowering *state, LLVMValueRef to, LLVMValueRef from) {
  LLVMBuildMemCpy(ir->builder, variable_of(ir, state, to), 1, variable_of(ir, state, from), 1,
                  LLVMConstInt(ir->i64, sizeof(te_tile_value), false));
}

/* An intrinsic is named "llvm.x86.", its mnemonic, "64" for some, and ".internal". */
static bool find_opcode(const char *name, tileemu_opcode *opcode) {
  uint32_t value = 0;
  if (!te_skip(&name, "llvm.x86.")) return false;
  size_t length = strcspn(name, ".");
  if (length > 2 && strncmp(name + length - 2, "64", 2) == 0) length -= 2;
  if (!te_name_find(&te_mnemonics, name, length, &value)) return false;
  *opcode = (tileemu_opcode)value;
  return true;
}

static bool lower_intrinsic(te_ir *ir, lowering *state, LLVMValueRef call) {
  tileemu_opcode opcode = TILEEMU_OP_TILEZERO;
  if (!find_opcode(te_ir_callee(call), &opcode)) return false;
  const te_form form = te_ops[opcode].form;
  te_host_fn *hook = form == TE_FORM_TILE || form == TE_FORM_LOAD ? (te_host_fn *)te_program_makes_tile
                     : form == TE_FORM_STORE                      ? (te_host_fn *)te_program_stores_tile
                     : form == TE_FORM_MULTIPLY                   ? (te_host_fn *)te_program_multiplies_tiles
                                                                  : NULL;
  if (!hook) return false;
  const te_tile_call constant = {state->tiles, te_ir_site(ir, call), opcode};
  LLVMValueRef arguments[8] = {te_ir_constant(ir, &constant, sizeof constant)};
  uint32_t count = 1;
  if (form != TE_FORM_STORE) arguments[count++] = variable_of(ir, state, call);
  for (uint32_t i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef value = LLVMGetOperand(call, i);
    LLVMTypeRef type = LLVMTypeOf(value);
    arguments[count++] = is_tile(type)         ? variable_of(ir, state, value)
                         : te_is_pointer(type) ? LLVMBuildPtrToInt(ir->builder, value, ir->i64, "")
                                               : LLVMBuildZExt(ir->builder, value, ir->i64, "");
  }
  while (form == TE_FORM_TILE && count < 6) arguments[count++] = LLVMConstNull(ir->i64);
  te_ir_call(ir, hook, ir->void_type, count, arguments);
  return true;
}

static bool touches_tile(LLVMValueRef instruction) {
  if (LLVMIsAAllocaInst(instruction)) return is_tile(LLVMGetAllocatedType(instruction));
  bool touches = is_tile(LLVMTypeOf(instruction));
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    touches |= is_tile(LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)i)));
  return touches;
}

static bool lower_select(te_ir *ir, lowering *state, LLVMValueRef select) {
  LLVMValueRef chosen = LLVMBuildSelect(ir->builder, LLVMGetOperand(select, 0),
                                        variable_of(ir, state, LLVMGetOperand(select, 1)),
                                        variable_of(ir, state, LLVMGetOperand(select, 2)), "");
  LLVMBuildMemCpy(ir->builder, variable_of(ir, state, select), 1, chosen, 1,
                  LLVMConstInt(ir->i64, sizeof(te_tile_value), false));
  return true;
}

static bool lower_tile_use(te_ir *ir, lowering *state, LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMAlloca:
    return true;
  case LLVMLoad:
    copy(ir, state, instruction, LLVMGetOperand(instruction, 0));
    return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0)) != NULL;
  case LLVMStore:
    copy(ir, state, LLVMGetOperand(instruction, 1), LLVMGetOperand(instruction, 0));
    return LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1)) != NULL;
  case LLVMSelect:
    return lower_select(ir, state, instruction);
  case LLVMCall:
    return lower_intrinsic(ir, state, instruction);
  default:
    return false;
  }
}

static bool lower_instruction(te_ir *ir, LLVMValueRef instruction, void *context) {
  lowering *state = context;
  if (!touches_tile(instruction)) return true;
  if (!lower_tile_use(ir, state, instruction))
    return te_ir_fail(ir, instruction,
                      "a tile can only be loaded, zeroed, multiplied, stored and passed between blocks");
  return TE_LIST_ADD(state->replaced, instruction) || te_ir_fail(ir, instruction, "out of memory");
}

static bool is_free_of_tiles(te_ir *ir, LLVMValueRef instruction, void *context) {
  (void)ir, (void)context;
  return !touches_tile(instruction);
}

bool te_lower_tiles(te_ir *ir, te_jit *jit, te_tile_registers *tiles) {
  if (te_ir_visit(ir, is_free_of_tiles, NULL)) return true;
  lowering state = {.tiles = tiles};
  /* After reg2mem no value crosses from block to block but through a variable, so there are no phis to
   * rebuild. */
  const bool lowered = te_jit_transform(jit, "function(reg2mem)", false, ir->error) &&
                       te_ir_visit(ir, lower_instruction, &state);
  for (size_t i = 0; lowered && i < state.replaced.count; i++) {
    LLVMValueRef instruction = state.replaced.items[i];
    if (LLVMGetFirstUse(instruction))
      LLVMReplaceAllUsesWith(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
    LLVMInstructionEraseFromParent(instruction);
  }
  free(state.replaced.items);
  te_map_free(&state.variables);
  return lowered;
}
