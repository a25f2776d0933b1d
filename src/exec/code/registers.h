/* The general registers by their hardware numbers, their places in a signal's context, and the flags. */
#ifndef TE_EXEC_CODE_REGISTERS_H
#define TE_EXEC_CODE_REGISTERS_H

#include "x86/encoding.h"
#include <ucontext.h>

typedef enum te_register {
  TE_RAX,
  TE_RCX,
  TE_RDX,
  TE_RBX,
  TE_RSP,
  TE_RBP,
  TE_RSI,
  TE_RDI,
  TE_R8,
  TE_R9,
  TE_R10,
  TE_R11,
  TE_R12,
  TE_R13,
  TE_R14,
  TE_R15,
  TE_REGISTER_COUNT
} te_register;

/* In RFLAGS. */
enum { TE_CF = 1, TE_PF = 1 << 2, TE_AF = 1 << 4, TE_ZF = 1 << 6, TE_SF = 1 << 7, TE_OF = 1 << 11 };

enum { TE_ARITHMETIC_FLAGS = TE_CF | TE_PF | TE_AF | TE_ZF | TE_SF | TE_OF };

static inline void te_set_arithmetic_flags(uint64_t *rflags, uint64_t from) {
  *rflags ^= (*rflags ^ from) & TE_ARITHMETIC_FLAGS;
}

/* `condition` is that of a Jcc. */
static inline bool te_condition_holds(uint32_t condition, uint64_t flags) {
  enum { LESS = 1 << 1 }; /* in place of a bit that is always set */
  static const uint16_t any_of[] = {TE_OF, TE_CF, TE_ZF, TE_CF | TE_ZF, TE_SF, TE_PF, LESS, LESS | TE_ZF};
  const uint64_t facts = (flags & ~(uint64_t)LESS) | (!(flags & TE_SF) != !(flags & TE_OF) ? LESS : 0);
  return ((facts & any_of[condition / 2]) != 0) != (condition & 1);
}

static inline uint32_t te_context_slot(te_register number) {
  static const uint8_t slots[TE_REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                   REG_R12, REG_R13, REG_R14, REG_R15};
  return slots[number];
}

static inline greg_t *te_context_register(ucontext_t *context, te_register number) {
  return &context->uc_mcontext.gregs[te_context_slot(number)];
}

/* The x86-64 ABI keeps FS's base at FS:0. */
static inline uint64_t te_fs_base(void) {
  uint64_t base;
  __asm__ volatile("mov %%fs:0, %0" : "=r"(base));
  return base;
}

#endif
