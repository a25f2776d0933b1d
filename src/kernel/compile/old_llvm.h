/* What the C API of LLVM 19 lacks. */
#ifndef TE_KERNEL_COMPILE_OLD_LLVM_H
#define TE_KERNEL_COMPILE_OLD_LLVM_H

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming) */
#if LLVM_VERSION_MAJOR < 20
/* Named scopes are out of the API's reach, so they are kept as metadata. The first two ids are LLVM's own. */
enum { TE_OLD_LLVM_SINGLE_THREAD, TE_OLD_LLVM_SYSTEM, TE_OLD_LLVM_FIRST_NAMED };

static inline unsigned LLVMGetSyncScopeID(LLVMContextRef context, const char *name, size_t length) {
  if (length == 0) return TE_OLD_LLVM_SYSTEM;
  if (length == strlen("singlethread") && memcmp(name, "singlethread", length) == 0)
    return TE_OLD_LLVM_SINGLE_THREAD;
  return TE_OLD_LLVM_FIRST_NAMED + LLVMGetMDKindIDInContext(context, name, (unsigned)length);
}

static inline unsigned te_old_llvm_scope_kind(LLVMValueRef instruction) {
  return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(instruction)), "te.scope",
                                  strlen("te.scope"));
}

static inline unsigned LLVMGetAtomicSyncScopeID(LLVMValueRef instruction) {
  LLVMValueRef node = LLVMGetMetadata(instruction, te_old_llvm_scope_kind(instruction));
  LLVMValueRef id =
      node && LLVMGetMDNodeNumOperands(node) == 1 ? LLVMIsAConstantInt(LLVMGetOperand(node, 0)) : NULL;
  if (id) return (unsigned)LLVMConstIntGetZExtValue(id);
  return LLVMIsAtomicSingleThread(instruction) ? TE_OLD_LLVM_SINGLE_THREAD : TE_OLD_LLVM_SYSTEM;
}

static inline void LLVMSetAtomicSyncScopeID(LLVMValueRef instruction, unsigned id) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
  LLVMMetadataRef number = LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), id, 0));
  LLVMSetAtomicSingleThread(instruction, id == TE_OLD_LLVM_SINGLE_THREAD);
  LLVMSetMetadata(instruction, te_old_llvm_scope_kind(instruction),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &number, 1)));
}

static inline LLVMBool LLVMIsAtomic(LLVMValueRef value) {
  if (LLVMIsALoadInst(value) || LLVMIsAStoreInst(value))
    return LLVMGetOrdering(value) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAFenceInst(value) || LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value);
}
#endif
/* NOLINTEND(readability-identifier-naming) */

#endif
