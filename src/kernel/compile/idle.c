/* Clang reads `v[i].x` by loading the whole vector, and writes it by loading it and storing it back. This
 * finds the components that the source does not mention. Where it cannot tell, the answer leads to no
 * finding. */
#include "kernel/compile/rewrite.h"
#include "trace/shadow.h"

enum { MOST_COMPONENTS = 16, MOST_STEPS = 1024 };

/* A bit for a constant index, and otherwise 0. */
static uint32_t bit_of(LLVMValueRef index) {
  const uint64_t number = LLVMIsAConstantInt(index) ? LLVMConstIntGetZExtValue(index) : MOST_COMPONENTS;
  return number < MOST_COMPONENTS ? 1U << number : 0;
}

typedef struct component {
  LLVMValueRef vector; /* NULL if the component is undefined */
  uint32_t index;
} component;

static component shuffle_source(LLVMValueRef shuffle, uint32_t index) {
  const int chosen = LLVMGetMaskValue(shuffle, index);
  const uint32_t size = te_ir_components(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
  if (chosen < 0) return (component){0};
  return (component){LLVMGetOperand(shuffle, (uint32_t)chosen / size), (uint32_t)chosen % size};
}

/* Whether anything takes a component's value, other than to store it back at `pointer`. */
/* NOLINTNEXTLINE(misc-no-recursion): `steps` bounds it */
static bool is_used(component part, LLVMValueRef pointer, uint32_t *steps) {
  if (part.index >= MOST_COMPONENTS) return true;
  for (LLVMUseRef use = LLVMGetFirstUse(part.vector); use && ++*steps < MOST_STEPS;
       use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAExtractElementInst(user)) {
      if (bit_of(LLVMGetOperand(user, 1)) >> part.index & 1) return true;
    } else if (LLVMIsAInsertElementInst(user)) {
      const bool replaced = bit_of(LLVMGetOperand(user, 2)) >> part.index & 1;
      if (!replaced && is_used((component){user, part.index}, pointer, steps)) return true;
    } else if (LLVMIsAShuffleVectorInst(user)) {
      for (uint32_t i = 0; i < LLVMGetNumMaskElements(user); i++) {
        const component source = shuffle_source(user, i);
        if (source.vector == part.vector && source.index == part.index &&
            is_used((component){user, i}, pointer, steps))
          return true;
      }
    } else if (!LLVMIsAStoreInst(user) || LLVMGetOperand(user, 1) != pointer) {
      return true;
    }
  }
  return false;
}

/* Whether a component is what was loaded from its own place at `pointer`. */
static bool is_kept(component part, LLVMValueRef pointer) {
  const uint32_t place = part.index;
  for (uint32_t steps = 0; part.vector && part.index < MOST_COMPONENTS && steps < MOST_STEPS; steps++) {
    if (LLVMIsALoadInst(part.vector)) return LLVMGetOperand(part.vector, 0) == pointer && part.index == place;
    if (LLVMIsAShuffleVectorInst(part.vector)) {
      part = shuffle_source(part.vector, part.index);
      continue;
    }
    const uint32_t replaced =
        LLVMIsAInsertElementInst(part.vector) ? bit_of(LLVMGetOperand(part.vector, 2)) : 0;
    if (!replaced || replaced >> part.index & 1) break;
    part.vector = LLVMGetOperand(part.vector, 0);
  }
  return false;
}

static te_idle_parts idle_parts_of(const te_ir *ir, LLVMValueRef access) {
  const bool stores = LLVMIsAStoreInst(access);
  LLVMValueRef value = stores ? LLVMGetOperand(access, 0) : access, pointer = LLVMGetOperand(access, stores);
  LLVMTypeRef type = LLVMTypeOf(value);
  const uint32_t count = te_ir_components(type);
  const uint64_t bits = LLVMSizeOfTypeInBits(ir->layout, te_ir_scalar(type));
  te_idle_parts idle = {.bytes = (uint32_t)(bits / 8)};
  if (idle.bytes > TE_SHADOW_PIECE) return idle;
  /* OpenCL 1.2 has no other atomic store. */
  if (LLVMIsAAtomicRMWInst(access) && LLVMGetAtomicRMWBinOp(access) == LLVMAtomicRMWBinOpXchg &&
      !LLVMGetFirstUse(access))
    idle.mask = UINT32_MAX;
  if (count == 1 || count > MOST_COMPONENTS || bits % 8 || !(stores || LLVMIsALoadInst(access))) return idle;
  for (uint32_t i = 0; i < count; i++) {
    const component part = {value, i};
    idle.mask |= (uint32_t)(stores ? is_kept(part, pointer) : !is_used(part, pointer, &(uint32_t){0})) << i;
  }
  return idle;
}

static unsigned note_kind(const te_ir *ir) {
  static const char name[] = "te.idle";
  return LLVMGetMDKindIDInContext(ir->context, name, sizeof name - 1);
}

static bool note(te_ir *ir, LLVMValueRef instruction, void *context) {
  (void)context;
  if (!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction) && !LLVMIsAAtomicRMWInst(instruction))
    return true;
  const te_idle_parts idle = idle_parts_of(ir, instruction);
  if (!idle.mask) {
    LLVMSetMetadata(instruction, note_kind(ir), NULL); /* a module may come with anything */
    return true;
  }
  LLVMMetadataRef fields[] = {LLVMValueAsMetadata(LLVMConstInt(ir->i32, idle.bytes, false)),
                              LLVMValueAsMetadata(LLVMConstInt(ir->i32, idle.mask, false))};
  LLVMSetMetadata(instruction, note_kind(ir),
                  LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, fields, 2)));
  return true;
}

bool te_note_idle_parts(te_ir *ir) {
  return te_ir_visit(ir, note, NULL);
}

te_idle_parts te_idle_parts_noted(const te_ir *ir, LLVMValueRef access) {
  LLVMValueRef node = LLVMGetMetadata(access, note_kind(ir)), fields[2];
  if (!node || LLVMIsAAtomicCmpXchgInst(access)) return (te_idle_parts){0};
  LLVMGetMDNodeOperands(node, fields);
  return (te_idle_parts){.bytes = (uint32_t)LLVMConstIntGetZExtValue(fields[0]),
                         .mask = (uint32_t)LLVMConstIntGetZExtValue(fields[1])};
}
