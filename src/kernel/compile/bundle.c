/* Makes bundles. DPAS and 2D blocks stay calls of placeholders until loops have been unrolled and arrays
 * split, when it is plain which values go straight from one to the next. */
#include "kernel/run/bundle.h"
#include "kernel/compile/members.h"
#include "kernel/compile/rewrite.h"
#include "kernel/run/collectives.h"
#include "kernel/run/xe_steps.h"

static const char placeholder_prefix[] = "te.member.";

enum {
  FRAME_ALIGNMENT = 32,
  DEEPEST_ORIGIN = 256,
  LONGEST_RESULT = 32 /* in registers, which the rotation may skip at the end of the file */
};

LLVMValueRef te_call_member(te_ir *ir, LLVMValueRef instruction, te_call_site call_site, LLVMTypeRef result,
                            LLVMValueRef *operands) {
  char name[32];
  LLVMTypeRef types[TE_MAX_MEMBER_OPERANDS];
  snprintf(name, sizeof name, "%s%u", placeholder_prefix, (uint32_t)ir->members.count);
  for (uint32_t i = 0; i < call_site.operand_count; i++) types[i] = LLVMTypeOf(operands[i]);
  LLVMTypeRef type = LLVMFunctionType(result, types, call_site.operand_count, false);
  LLVMValueRef placeholder = LLVMAddFunction(ir->module, name, type);
  LLVMAddAttributeAtIndex(placeholder, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "nounwind"));
  /* Or a call might be copied into both arms of a branch, and its lanes would wait at different bundles. */
  LLVMAddAttributeAtIndex(placeholder, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "convergent"));
  call_site.site = te_ir_site(ir, instruction);
  call_site.order = ir->call_site_count++;
  ir->exhausted |= !TE_LIST_ADD(ir->members, call_site);
  return LLVMBuildCall2(ir->builder, type, placeholder, operands, call_site.operand_count, "");
}

const te_call_site *te_member_site(const te_ir *ir, LLVMValueRef instruction) {
  const char *name = te_ir_callee(instruction);
  if (strncmp(name, placeholder_prefix, strlen(placeholder_prefix)) != 0) return NULL;
  const uint64_t index = strtoull(name + strlen(placeholder_prefix), NULL, 10);
  return index < ir->members.count ? &ir->members.items[index] : NULL;
}

typedef struct forming {
  te_ir *ir;
  te_bundle bundle;
  LLVMValueRef calls[TE_MAX_MEMBERS];
  TE_LIST(LLVMValueRef) followers; /* what lies between the members, and uses their results */
  te_map dependent;                /* a set of those and the members */
  te_kept_sums kept;               /* of this block */
  LLVMValueRef first_wait, lane;   /* its first and its latest call of te_lane_waits */
  uint32_t frame_bytes;
  uint32_t registers; /* the most by which the rotation can move on */
} forming;

typedef struct origin {
  LLVMValueRef value;
  uint64_t byte;
} origin;

static uint64_t constant_operand(LLVMValueRef instruction, unsigned index) {
  LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(instruction, index));
  return constant && LLVMGetIntTypeWidth(LLVMTypeOf(constant)) <= 64 ? LLVMConstIntGetZExtValue(constant)
                                                                     : UINT64_MAX;
}

/* One step back, through an instruction that only moves whole bytes. */
static origin moved_from(const te_ir *ir, origin at) {
  LLVMValueRef value = at.value, first = LLVMGetOperand(value, 0);
  const uint64_t bits = LLVMSizeOfTypeInBits(ir->layout, te_ir_scalar(LLVMTypeOf(value))), size = bits / 8;
  if (bits % 8) return (origin){0};
  const uint64_t index = at.byte / size, within = at.byte % size, count = te_ir_components(LLVMTypeOf(first));
  if (LLVMIsABitCastInst(value)) return (origin){first, at.byte};
  if (LLVMIsAExtractElementInst(value) && constant_operand(value, 1) < count)
    return (origin){first, constant_operand(value, 1) * size + within};
  if (LLVMIsAInsertElementInst(value) && constant_operand(value, 2) < count)
    return constant_operand(value, 2) == index ? (origin){LLVMGetOperand(value, 1), within}
                                               : (origin){first, at.byte};
  const int chosen = LLVMIsAShuffleVectorInst(value) ? LLVMGetMaskValue(value, (unsigned)index) : -1;
  if (chosen < 0) return (origin){0};
  return (origin){LLVMGetOperand(value, (unsigned)((uint64_t)chosen / count)),
                  (uint64_t)chosen % count * size + within};
}

static bool is_dependent(const forming *form, LLVMValueRef value) {
  return te_map_get(&form->dependent, (uintptr_t)value).number;
}

static origin origin_of(const forming *form, origin at) {
  for (uint32_t steps = 0;
       steps < DEEPEST_ORIGIN && is_dependent(form, at.value) && !LLVMIsACallInst(at.value); steps++)
    at = moved_from(form->ir, at);
  return at;
}

/* How much of the result's image lies in the registers just as the lanes would get it. */
static uint32_t result_bytes(const te_call_site *call_site) {
  if (call_site->execute == te_run_dpas) return te_dpas_sizes_of(&call_site->dpas).d;
  const te_block_shape *shape = &call_site->block.form.shape;
  return call_site->result.bytes && call_site->block.spacing == te_block_stride(shape)
             ? shape->count * call_site->block.spacing
             : 0;
}

static bool is_image(const te_call_site *call_site, uint32_t operand) {
  return call_site->execute == te_run_dpas ||
         (call_site->block.form.opcode == TILEEMU_OP_STORE2D && operand > 0 &&
          operand + 1 == call_site->operand_count &&
          (call_site->block.has_payload || operand + 1 == TE_MAX_MEMBER_OPERANDS));
}

/* The operand must be a run of one result's units that starts on a register. */
static te_passed_on passed_on(const forming *form, LLVMValueRef value, const te_frame_slot *slot) {
  const origin first = origin_of(form, (origin){value, 0});
  uint32_t member = 0;
  while (member < form->bundle.count && form->calls[member] != first.value) member++;
  if (member == form->bundle.count) return (te_passed_on){0};
  const te_call_site *maker = &form->bundle.members[member].call_site;
  const uint64_t lanes = form->ir->lanes, unit = te_slot_view(slot).unit_bytes;
  bool fits = te_slot_view(&maker->result).unit_bytes == unit && first.byte % unit == 0 &&
              first.byte * lanes % TE_GRF_BYTES == 0 &&
              (first.byte + slot->bytes) * lanes <= result_bytes(maker);
  for (uint32_t byte = 1; fits && byte < slot->bytes; byte++) {
    const origin next = origin_of(form, (origin){value, byte});
    fits = next.value == first.value && next.byte == first.byte + byte;
  }
  return fits ? (te_passed_on){(uint16_t)(member + 1), (uint16_t)(first.byte * lanes)} : (te_passed_on){0};
}

/* False if it must start another bundle. The rotation must not come round to a result that is still needed,
 * though it skips an operand that it finds in its way, and what is left before that. */
static bool join(forming *form, LLVMValueRef call, const te_call_site *call_site) {
  const te_frame_slot *result = &call_site->result,
                      *last = &call_site->operands[call_site->operand_count - 1];
  const uint32_t end = result->bytes ? result->offset + result->bytes : last->offset + last->bytes;
  te_member member = {.kept_c = (uint16_t)te_map_get(&form->kept.c, (uintptr_t)call).number,
                      .kept_d = (uint16_t)te_map_get(&form->kept.d, (uintptr_t)call).number,
                      .call_site = *call_site};
  const te_block_shape *shape = &call_site->block.form.shape;
  uint32_t registers = call_site->execute == te_run_dpas || !result->bytes
                           ? te_registers_for(result->bytes * form->ir->lanes)
                           : shape->count * te_block_stride(shape) / TE_GRF_BYTES;
  for (uint32_t i = 0; i < call_site->operand_count; i++) {
    LLVMValueRef operand = LLVMGetOperand(call, i);
    if (is_dependent(form, operand) && is_image(call_site, i))
      member.operands[i] = passed_on(form, operand, &call_site->operands[i]);
    if (is_dependent(form, operand) && !member.operands[i].member) return false;
    if (is_image(call_site, i) && !member.operands[i].member)
      registers += te_registers_for(call_site->operands[i].bytes * form->ir->lanes) + TE_DPAS_MAX_ROWS;
  }
  if (form->bundle.count == TE_MAX_MEMBERS ||
      (form->bundle.count && form->registers + registers > TE_GRF_MAX - LONGEST_RESULT))
    return false;
  form->registers += registers;
  member.call_site.result.offset += form->frame_bytes;
  for (uint32_t i = 0; i < call_site->operand_count; i++)
    member.call_site.operands[i].offset += form->frame_bytes;
  form->frame_bytes += (end + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
  form->calls[form->bundle.count] = call;
  form->bundle.members[form->bundle.count++] = member;
  form->ir->exhausted |= !te_map_put(&form->dependent, (uintptr_t)call, (te_map_value){1});
  return true;
}

/* Leaves only the uses that the lanes make of results, and puts those after the bundle. */
static void move_followers(forming *form, LLVMValueRef position) {
  te_ir *ir = form->ir;
  for (uint32_t i = 0; i < form->bundle.count; i++)
    for (unsigned j = 0; j < TE_MAX_MEMBER_OPERANDS; j++)
      if (form->bundle.members[i].operands[j].member)
        LLVMSetOperand(form->calls[i], j, LLVMGetPoison(LLVMTypeOf(LLVMGetOperand(form->calls[i], j))));
  while (form->followers.count) {
    LLVMValueRef follower = form->followers.items[--form->followers.count];
    if (!LLVMGetFirstUse(follower)) {
      LLVMInstructionEraseFromParent(follower);
      continue;
    }
    LLVMInstructionRemoveFromParent(follower);
    LLVMPositionBuilderBefore(ir->builder, position);
    LLVMInsertIntoBuilder(ir->builder, follower);
    position = follower;
  }
  LLVMPositionBuilderBefore(ir->builder, position);
}

static LLVMValueRef running_lane(te_ir *ir) {
  return te_ir_load(ir, ir->pointer, te_ir_offset(ir, te_ir_worker(ir), offsetof(te_worker, current)));
}

/* In a block that is a whole loop, the first wait takes the lane from the last wait of the turn before. */
static void pass_lane_round(const forming *form, LLVMBasicBlockRef block) {
  te_ir *ir = form->ir;
  LLVMValueRef model = LLVMIsAPHINode(LLVMGetFirstInstruction(block));
  if (!model || LLVMCountIncoming(model) != 2) return;
  const unsigned back = LLVMGetIncomingBlock(model, 1) == block;
  LLVMBasicBlockRef sources[] = {LLVMGetIncomingBlock(model, !back), LLVMGetIncomingBlock(model, back)};
  if (sources[1] != block) return;
  LLVMPositionBuilderBefore(ir->builder, LLVMGetBasicBlockTerminator(sources[0]));
  LLVMValueRef lanes[] = {running_lane(ir), form->lane};
  LLVMPositionBuilderBefore(ir->builder, model);
  LLVMValueRef lane = LLVMBuildPhi(ir->builder, ir->pointer, "");
  LLVMAddIncoming(lane, lanes, sources, 2);
  LLVMSetOperand(form->first_wait, 0, lane);
}

/* Replaces the members by one call of the runtime, before `position`. */
static void emit(forming *form, LLVMValueRef position, LLVMValueRef *frame) {
  te_ir *ir = form->ir;
  te_bundle *bundle = &form->bundle;
  if (bundle->count == 0) return;
  move_followers(form, position);
  const uint32_t bytes = form->frame_bytes;
  if (!*frame || LLVMGetArrayLength2(LLVMGetAllocatedType(*frame)) < bytes) {
    LLVMValueRef larger = te_ir_variable(ir, LLVMArrayType2(ir->i8, bytes), TE_GRF_BYTES);
    if (*frame) LLVMReplaceAllUsesWith(*frame, larger), LLVMInstructionEraseFromParent(*frame);
    *frame = larger;
  }
  for (uint32_t i = 0; i < bundle->count; i++) {
    te_member *member = &bundle->members[i];
    member->delivers = LLVMGetFirstUse(form->calls[i]);
    for (unsigned j = 0; j < member->call_site.operand_count; j++)
      if (!LLVMIsPoison(LLVMGetOperand(form->calls[i], j)))
        te_ir_store(ir, LLVMGetOperand(form->calls[i], j),
                    te_ir_offset(ir, *frame, member->call_site.operands[j].offset));
  }
  const te_call_site *first = &bundle->members[0].call_site;
  bundle->call_site = (te_call_site){first->site, first->order, first->scope, .execute = te_run_bundle};
  LLVMValueRef arguments[] = {
      form->lane ? form->lane : running_lane(ir),
      te_ir_constant(ir, bundle, offsetof(te_bundle, members) + bundle->count * sizeof(te_member)), *frame};
  form->lane = te_ir_call(ir, (te_host_fn *)te_lane_waits, ir->pointer, 3, arguments);
  if (!form->first_wait) form->first_wait = form->lane;
  for (uint32_t i = 0; i < bundle->count; i++) {
    LLVMValueRef call = form->calls[i];
    if (bundle->members[i].delivers)
      LLVMReplaceAllUsesWith(
          call, te_ir_load(ir, LLVMTypeOf(call),
                           te_ir_offset(ir, *frame, bundle->members[i].call_site.result.offset)));
    LLVMInstructionEraseFromParent(call);
  }
  te_map_free(&form->dependent);
  bundle->count = form->frame_bytes = form->registers = 0;
}

/* Members wait for the last of them, so they pass only what the runtime cannot see. */
static bool can_be_passed(forming *form, LLVMValueRef instruction) {
  bool depends = false;
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    depends |= is_dependent(form, LLVMGetOperand(instruction, (unsigned)i));
  if (LLVMIsATerminatorInst(instruction) ||
      (LLVMIsACallInst(instruction) && (depends || !LLVMIsAIntrinsicInst(instruction))))
    return false;
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) || LLVMIsAMemIntrinsic(instruction) ||
      LLVMIsAtomic(instruction))
    return false;
  if (depends)
    form->ir->exhausted |= !TE_LIST_ADD(form->followers, instruction) ||
                           !te_map_put(&form->dependent, (uintptr_t)instruction, (te_map_value){1});
  return true;
}

static void bundle_block(forming *form, LLVMBasicBlockRef block, LLVMValueRef *frame) {
  te_keep_sums(form->ir, block, &form->kept);
  for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
       instruction = LLVMGetNextInstruction(instruction)) {
    const te_call_site *call_site = te_member_site(form->ir, instruction);
    if (call_site ? join(form, instruction, call_site)
                  : !form->bundle.count || can_be_passed(form, instruction))
      continue;
    emit(form, instruction, frame);
    if (call_site) join(form, instruction, call_site);
  }
  if (form->lane) pass_lane_round(form, block);
  form->lane = form->first_wait = NULL;
  te_map_free(&form->kept.c);
  te_map_free(&form->kept.d);
}

void te_make_bundles(te_ir *ir) {
  forming *form = calloc(1, sizeof *form);
  ir->exhausted |= !form;
  if (!form) return;
  form->ir = ir;
  LLVMSetCurrentDebugLocation2(ir->builder, NULL);
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module), frame = NULL; function;
       function = LLVMGetNextFunction(function), frame = NULL)
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      bundle_block(form, block, &frame);
  free((void *)form->followers.items);
  free(form);
}
