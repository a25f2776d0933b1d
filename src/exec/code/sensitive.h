/* Sensitive instructions: those that must be intercepted, but do not trap by themselves. One is made to trap
 * by changing the first byte of its opcode to one that is invalid in 64-bit mode. The rest still says what it
 * was, so a planted instruction keeps its meaning wherever the program copies it. */
#ifndef TE_EXEC_CODE_SENSITIVE_H
#define TE_EXEC_CODE_SENSITIVE_H

#include <stddef.h>
#include <stdint.h>

typedef enum te_sensitive_kind {
  TE_SENSITIVE_NONE,
  TE_SENSITIVE_CPUID,
  TE_SENSITIVE_XGETBV,
  TE_SENSITIVE_SYSCALL,
  TE_SENSITIVE_XSTATE,     /* XSAVE and XRSTOR, in all their forms */
  TE_SENSITIVE_TILE_CONFIG /* LDTILECFG, STTILECFG and TILERELEASE, on a host with AMX */
} te_sensitive_kind;

/* A bit for each te_sensitive_kind. */
typedef uint32_t te_sensitive_set;
#define TE_SENSITIVE(kind) (1U << TE_SENSITIVE_##kind)

enum { TE_ESCAPE = 0x0F, TE_VEX_3 = 0xC4, TE_PLANTED_ESCAPE = 0x0E, TE_PLANTED_VEX_3 = 0x16 };

static inline uint8_t te_planted_byte(uint8_t first) {
  return first == TE_ESCAPE ? TE_PLANTED_ESCAPE : TE_PLANTED_VEX_3;
}

enum { TE_SYSCALL_BYTES = 2, TE_MOVE_TO_EAX = 0xB8 /* which gives a system call its number */ };

enum { TE_SENSITIVE_BYTES = 4 }; /* the most that te_sensitive_at reads */

/* What these bytes are, if an opcode starts with them. A prefix may still make it another instruction. */
static inline te_sensitive_kind te_sensitive_at(const uint8_t *opcode, size_t size) {
  if (size >= 4 && opcode[0] == TE_VEX_3) /* opcode 49 of map 2, with no prefix or with 66 */
    return (opcode[1] & 0x1F) == 2 && (opcode[2] & 0xFE) == 0x78 && opcode[3] == 0x49
               ? TE_SENSITIVE_TILE_CONFIG
               : TE_SENSITIVE_NONE;
  if (size < 2 || opcode[0] != TE_ESCAPE) return TE_SENSITIVE_NONE;
  if (opcode[1] == 0xA2) return TE_SENSITIVE_CPUID;
  if (opcode[1] == 0x05) return TE_SENSITIVE_SYSCALL;
  if (size < 3) return TE_SENSITIVE_NONE;
  if (opcode[1] == 0x01 && opcode[2] == 0xD0) return TE_SENSITIVE_XGETBV;
  const uint32_t mod = opcode[2] >> 6, digit = opcode[2] >> 3 & 7;
  const uint32_t digits = opcode[1] == 0xAE ? 1 << 4 | 1 << 5 | 1 << 6 : opcode[1] == 0xC7 ? 1 << 4 : 0;
  return mod != 3 && digits >> digit & 1 ? TE_SENSITIVE_XSTATE : TE_SENSITIVE_NONE;
}

#endif
