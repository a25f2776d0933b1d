/* Finds the calls of builtins, offers each to the families in turn, and passes collectives their operands.
 * Vectors never cross into C in registers, where every host has its own rules: they go through a frame. */
#include "kernel/lower/lower.h"
#include "kernel/compile/rewrite.h"
#include "kernel/lower/lockstep.h"
#include "kernel/lower/mangle.h"
#include "kernel/run/hooks.h"
#include "kernel/spelling/spelling.h"
#include <ctype.h>
#include <stdarg.h>
#include <string.h>

enum { FRAME_BYTES = 1024, RESULT_ALIGNMENT = 32 };

bool te_is_float(LLVMTypeRef type) {
  tileemu_type element = TILEEMU_U8;
  return te_ir_element_type(type, false, &element) && te_types[element].type_class == TE_FLOAT;
}

bool te_builtin_is(const te_builtin *call, const char *name, uint32_t count) {
  return call->count == count && strcmp(call->name, name) == 0;
}

bool te_skip(const char **text, const char *prefix) {
  const size_t length = strlen(prefix);
  if (strncmp(*text, prefix, length) != 0) return false;
  *text += length;
  return true;
}

bool te_skip_number(const char **text, uint32_t *number) {
  if (!isdigit((unsigned char)**text)) return false;
  *number = 0;
  for (uint32_t digits = 0; digits < 4 && isdigit((unsigned char)**text); digits++)
    *number = *number * 10 + (uint32_t)(*(*text)++ - '0');
  return true;
}

bool te_builtin_constant(const te_builtin *call, uint32_t argument, uint32_t *value) {
  LLVMValueRef constant = argument < call->count ? LLVMIsAConstantInt(call->arguments[argument]) : NULL;
  if (!constant || LLVMGetTypeKind(LLVMTypeOf(constant)) != LLVMIntegerTypeKind ||
      LLVMGetIntTypeWidth(LLVMTypeOf(constant)) > 32)
    return false;
  *value = (uint32_t)LLVMConstIntGetZExtValue(constant);
  return true;
}

LLVMValueRef te_builtin_refuse(te_builtin *call, const char *format, ...) {
  char reason[sizeof call->ir->error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  const char *symbol = te_ir_callee(call->instruction);
  te_ir_fail(call->ir, call->instruction, "%s: %s",
             *symbol ? te_demangle_builtin(symbol).name : "inline assembly", reason);
  *call->refused = true;
  return NULL;
}

te_builtin te_builtin_instead(const te_builtin *call, const char *name, LLVMTypeRef result, uint32_t count,
                              const LLVMValueRef *arguments) {
  te_builtin other = *call;
  other.name = name;
  other.unsigned_mask = 0;
  other.result = result;
  other.count = count;
  for (uint32_t i = 0; i < count; i++) other.arguments[i] = arguments[i];
  return other;
}

static bool lay_out(LLVMTypeRef type, bool is_signed, uint32_t *offset, te_frame_slot *slot) {
  if (!te_ir_element_type(type, is_signed, &slot->type) || te_ir_components(type) > FRAME_BYTES) return false;
  slot->offset = *offset;
  slot->components = te_ir_components(type);
  slot->bytes = slot->components * te_types[slot->type].bits / 8;
  *offset += slot->bytes;
  return *offset <= FRAME_BYTES;
}

te_call_site *te_builtin_call_site(te_builtin *call) {
  te_call_site *call_site = &call->call_site;
  *call_site = (te_call_site){.operand_count = call->count};
  uint32_t offset = 0;
  for (uint32_t i = 0; i < call->count; i++)
    if (!lay_out(te_builtin_type(call, i), te_builtin_signed(call, i), &offset, &call_site->operands[i]))
      return NULL;
  offset = (offset + RESULT_ALIGNMENT - 1) / RESULT_ALIGNMENT * RESULT_ALIGNMENT;
  return call->result == call->ir->void_type || lay_out(call->result, true, &offset, &call_site->result)
             ? call_site
             : NULL;
}

LLVMValueRef te_builtin_hook(te_builtin *call, te_host_fn *hook, LLVMTypeRef hook_result) {
  te_ir *ir = call->ir;
  if (!*call->frame) *call->frame = te_ir_variable(ir, LLVMArrayType2(ir->i8, FRAME_BYTES), 64);
  for (uint32_t i = 0; i < call->call_site.operand_count; i++)
    te_ir_store(ir, call->arguments[i], te_ir_offset(ir, *call->frame, call->call_site.operands[i].offset));
  return te_ir_hook(ir, hook, hook_result, 2,
                    (LLVMValueRef[]){te_ir_call_site(ir, call->instruction, call->call_site), *call->frame});
}

LLVMValueRef te_builtin_wait(te_builtin *call, te_scope scope, te_collective_fn *execute) {
  te_ir *ir = call->ir;
  call->call_site.scope = scope;
  call->call_site.execute = execute;
  ir->meets_active_lanes |= scope == TE_SCOPE_ACTIVE_LANES;
  LLVMValueRef wait = te_builtin_hook(call, (te_host_fn *)te_item_waits, ir->void_type);
  if (call->result == ir->void_type) return wait;
  return te_ir_load(ir, call->result, te_ir_offset(ir, *call->frame, call->call_site.result.offset));
}

typedef struct lowering {
  LLVMValueRef function, frame;
  te_lockstep flow;
  LLVMValueRef first_missing;
  char missing[768]; /* quoted names */
} lowering;

static void note_missing(lowering *state, LLVMValueRef instruction, const char *name) {
  char quoted[sizeof(te_signature) + 4];
  snprintf(quoted, sizeof quoted, "'%s'", name);
  if (strstr(state->missing, quoted)) return;
  const size_t used = strlen(state->missing);
  snprintf(state->missing + used, sizeof state->missing - used, "%s%s", used ? ", " : "", quoted);
  if (!state->first_missing) state->first_missing = instruction;
}

LLVMValueRef te_lower_call(te_builtin *call) {
  static te_lower_fn *const families[] = {
      te_lower_spirv,  te_lower_igc,        te_lower_genisa, te_lower_xe,       te_lower_group,
      te_lower_ballot, te_lower_conversion, te_lower_atomic, te_lower_geometry, te_lower_integer,
      te_lower_memory, te_lower_vector,     te_lower_math};
  for (size_t i = 0; i < TE_COUNT(families) && !*call->refused; i++) {
    te_builtin attempt = *call;
    LLVMValueRef value = families[i](&attempt);
    if (value) return call->result == call->ir->void_type || LLVMTypeOf(value) == call->result ? value : NULL;
  }
  return NULL;
}

static LLVMValueRef lower(te_builtin *call) {
  if (call->count > TE_MAX_CALL_OPERANDS)
    return te_builtin_refuse(call, "it has more than %u operands", TE_MAX_CALL_OPERANDS);
  for (uint32_t i = 0; i < call->count; i++) call->arguments[i] = LLVMGetOperand(call->instruction, i);
  return LLVMIsAInlineAsm(LLVMGetCalledValue(call->instruction)) ? te_lower_assembly(call)
                                                                 : te_lower_call(call);
}

static bool lower_call(te_ir *ir, LLVMValueRef instruction, lowering *state) {
  LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
  if (!LLVMIsAInlineAsm(callee) &&
      (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee) || LLVMGetIntrinsicID(callee)))
    return true;
  if (te_is_starting_byte(ir, instruction)) return true;
  const te_signature signature = te_demangle_builtin(te_ir_callee(instruction));
  bool refused = false;
  te_builtin call = {.ir = ir,
                     .builder = ir->builder,
                     .instruction = instruction,
                     .name = signature.name,
                     .unsigned_mask = signature.unsigned_mask,
                     .element_bytes = signature.element_bytes,
                     .count = LLVMGetNumArgOperands(instruction),
                     .result = LLVMTypeOf(instruction),
                     .frame = &state->frame,
                     .refused = &refused};
  LLVMValueRef value = lower(&call);
  if (refused) return false;
  if (!value) {
    note_missing(state, instruction, signature.name);
    return true;
  }
  if (call.result != ir->void_type) LLVMReplaceAllUsesWith(instruction, value);
  LLVMInstructionEraseFromParent(instruction);
  return true;
}

static bool lower_instruction(te_ir *ir, LLVMValueRef instruction, void *context) {
  lowering *state = context;
  LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
  if (LLVMGetBasicBlockParent(block) != state->function) {
    state->function = LLVMGetBasicBlockParent(block);
    state->frame = NULL;
    te_lockstep_free(&state->flow);
    if (!te_lockstep_open(&state->flow, state->function))
      return TE_FAIL(ir->error, "%s: out of memory", ir->path);
  }
  if (!LLVMIsATerminatorInst(instruction)) return lower_call(ir, instruction, state);
  te_lockstep_leave(&state->flow, ir, block, ir->meets_active_lanes);
  ir->meets_active_lanes = false;
  return true;
}

bool te_lower_builtins(te_ir *ir) {
  lowering state = {0};
  const bool lowered = te_ir_visit(ir, lower_instruction, &state);
  te_lockstep_free(&state.flow);
  if (!lowered) return false;
  if (!state.first_missing) return te_ir_visit(ir, te_drop_handle, NULL);
  return te_ir_fail(ir, state.first_missing,
                    "the kernel calls %s, which neither it nor tileemu defines for these types",
                    state.missing);
}
