/* Lowers a call of inline assembly, which is vISA: binds its operands, and has the sub-group run its text. */
#include "kernel/run/xe_steps.h"
#include "kernel/spelling/spelling.h"
#include "kernel/visa/program.h"
#include <stdlib.h>

/* The operands in the order of their constraints: outputs, then inputs. */
typedef struct operands {
  uint32_t count, outputs;
  struct {
    const char *letters; /* of its constraint, without modifiers */
    size_t length;
  } constraints[TE_VISA_MAX_ARGUMENTS];
  LLVMValueRef
      values[TE_VISA_MAX_ARGUMENTS]; /* an output starts as the input that is tied to it, or as zero */
  te_visa_argument arguments[TE_VISA_MAX_ARGUMENTS];
} operands;

static LLVMTypeRef output_type(const te_builtin *call, uint32_t index) {
  return LLVMGetTypeKind(call->result) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(call->result, index)
                                                             : call->result;
}

/* LLVM has verified that the constraints suit the call's types. An indirect output is one of its operands. */
static bool read_constraints(const te_builtin *call, const char *text, operands *all) {
  for (uint32_t input = 0; *text && *text != '~'; all->count++) {
    if (all->count == TE_VISA_MAX_ARGUMENTS) return false;
    const bool is_output = te_skip(&text, "=");
    te_skip(&text, "&");
    const size_t length = strcspn(text, ",");
    const uint32_t i = all->count;
    all->constraints[i].letters = text;
    all->constraints[i].length = length;
    all->arguments[i].is_output = is_output && *text != '*';
    all->arguments[i].is_input = !all->arguments[i].is_output;
    all->values[i] = all->arguments[i].is_output ? LLVMConstNull(output_type(call, all->outputs++))
                                                 : call->arguments[input++];
    const char *digits = text;
    uint32_t tied = 0;
    if (te_skip_number(&digits, &tied) && tied < i &&
        LLVMTypeOf(all->values[tied]) == LLVMTypeOf(all->values[i])) {
      all->values[tied] = all->values[i];
      all->arguments[tied].is_input = true;
      all->values[i] = NULL;
    }
    text += length + (text[length] == ',');
  }
  return true;
}

static bool is_constrained(const operands *all, uint32_t index, const char *letters) {
  return all->constraints[index].length == strlen(letters) &&
         strncmp(all->constraints[index].letters, letters, strlen(letters)) == 0;
}

static bool describe(te_builtin *call, operands *all, uint32_t index) {
  te_visa_argument *argument = &all->arguments[index];
  LLVMValueRef value = all->values[index];
  argument->form = TE_VISA_NUMBER;
  if (!value) return true;
  if (te_ir_scalar(LLVMTypeOf(value)) == call->ir->i1 && !argument->is_output)
    all->values[index] = value =
        LLVMBuildZExt(call->builder, value, te_ir_shaped_like(call->ir->i8, LLVMTypeOf(value)), "");
  if (!te_ir_element_type(LLVMTypeOf(value), true, &argument->type) ||
      te_ir_components(LLVMTypeOf(value)) > TE_VISA_MAX_BYTES)
    return false;
  if (is_constrained(all, index, "P") || is_constrained(all, index, "i") || is_constrained(all, index, "n")) {
    if (!LLVMIsAConstantInt(value) || argument->is_output) return false;
    argument->form = is_constrained(all, index, "P") ? TE_VISA_NUMBER : TE_VISA_TYPED_NUMBER;
    argument->number = LLVMConstIntGetSExtValue(value);
    return true;
  }
  argument->form = is_constrained(all, index, "rw.u") ? TE_VISA_UNIFORM : TE_VISA_LANES;
  argument->is_pointer = te_is_pointer(LLVMTypeOf(value));
  argument->bytes = te_ir_components(LLVMTypeOf(value)) * te_types[argument->type].bits / 8 *
                    (argument->form == TE_VISA_LANES ? call->ir->lanes : 1);
  return argument->form == TE_VISA_UNIFORM || is_constrained(all, index, "rw");
}

/* Leaves each output in `all`. */
static bool run(te_builtin *call, operands *all, const te_visa_program *program) {
  te_ir *ir = call->ir;
  te_builtin wait = te_builtin_instead(call, "", ir->void_type, 0, NULL);
  uint32_t slots[TE_VISA_MAX_ARGUMENTS];
  for (uint32_t i = 0; i < all->count; i++) {
    slots[i] = wait.count;
    if (program->arguments[i].is_payload)
      wait.arguments[wait.count++] =
          te_ir_load(ir, LLVMVectorType(ir->i32, sizeof(te_payload) / 4), all->values[i]);
    else if (program->arguments[i].bytes)
      wait.arguments[wait.count++] = all->values[i];
  }
  wait.arguments[wait.count++] = te_ir_constant(ir, program, te_visa_size(program->instruction_count));
  const te_call_site *call_site = te_builtin_call_site(&wait);
  if (!call_site) return false;
  te_builtin_wait(&wait, program->needs_all_lanes ? TE_SCOPE_FULL_SUB_GROUP : TE_SCOPE_ACTIVE_LANES,
                  te_run_visa);
  for (uint32_t i = 0; i < all->count; i++)
    if (all->arguments[i].is_output)
      all->values[i] = te_ir_load(ir, LLVMTypeOf(all->values[i]),
                                  te_ir_offset(ir, *call->frame, call_site->operands[slots[i]].offset));
  return true;
}

static LLVMValueRef result_of(te_builtin *call, const operands *all) {
  const bool is_structure = LLVMGetTypeKind(call->result) == LLVMStructTypeKind;
  LLVMValueRef result = is_structure ? LLVMGetPoison(call->result) : call->instruction;
  for (uint32_t i = 0, output = 0; i < all->count; i++)
    if (all->arguments[i].is_output)
      result = is_structure ? LLVMBuildInsertValue(call->builder, result, all->values[i], output++, "")
                            : all->values[i];
  return result;
}

LLVMValueRef te_lower_assembly(te_builtin *call) {
  LLVMValueRef assembly = LLVMGetCalledValue(call->instruction);
  size_t length = 0, ignored = 0;
  const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
  operands all = {0};
  if (!read_constraints(call, LLVMGetInlineAsmConstraintString(assembly, &ignored), &all))
    return te_builtin_refuse(call, "it has more than %u operands", TE_VISA_MAX_ARGUMENTS);
  uint32_t described = 0;
  for (uint32_t i = 0; i < all.count; i++) described += describe(call, &all, i) && described == i;
  /* Text without an instruction only steers the compiler, and may have any constraints. */
  te_error error;
  te_visa_program *program = te_visa_parse(text, length, all.arguments, all.count, &error);
  if (!program) return te_builtin_refuse(call, "%s", error.message);
  if (program->instruction_count && described < all.count)
    te_builtin_refuse(
        call,
        "operand %u must be numbers with the constraint rw or rw.u, or a constant integer with P, "
        "i or n",
        described);
  else if (program->instruction_count && !run(call, &all, program))
    te_builtin_refuse(call, "its operands take too many bytes for each lane");
  free(program);
  return *call->refused ? NULL : result_of(call, &all);
}
