/* AMX machine code to instruction and back, driven by ops.def and forms.def. */
#ifndef TE_X86_ENCODING_H
#define TE_X86_ENCODING_H

#include "core/op.h"
#include <stddef.h>

enum { TE_X86_MAX_LENGTH = 15, TE_X86_GPR_COUNT = 32 };

/* General registers have their hardware numbers: rax 0, rcx 1, ... r31 31. */
enum { TE_X86_NO_REGISTER = 0xFF, TE_X86_RIP = 0xFE };

typedef enum te_x86_segment { TE_X86_FLAT, TE_X86_FS, TE_X86_GS } te_x86_segment;

/* Why bytes with an AMX opcode are #UD. */
typedef enum te_encoding_error {
  TE_ENCODING_OK,
  TE_ENCODING_PREFIX, /* LOCK, 66, F2, F3 or REX before VEX */
  TE_ENCODING_LENGTH_OR_W,
  TE_ENCODING_VVVV,
  TE_ENCODING_MODRM,
  TE_ENCODING_NO_SIB,
  TE_ENCODING_TILE_NUMBER,
  TE_ENCODING_EVEX_FIELD,
  TE_ENCODING_APX /* for the caller to raise, on a target without APX */
} te_encoding_error;

typedef struct te_x86_instruction {
  tileemu_opcode opcode;
  te_encoding_error error;
  uint8_t length;
  TE_AMX_NUMBERS;
  uint8_t row_register;       /* TE_X86_NO_REGISTER when `row` is the immediate */
  uint8_t base, index, scale; /* scale is a shift, 0 to 3 */
  bool address32;
  bool apx; /* decoding only: it is an EVEX form of a load or store */
  te_x86_segment segment;
  int32_t displacement;
} te_x86_instruction;

/* TILEEMU_OK; TILEEMU_FAULT_UD, with `opcode`, `length` and `error` set; TILEEMU_ERROR_UNSUPPORTED for any
 * other instruction; or TILEEMU_ERROR_TRUNCATED. It reads no byte past the instruction. */
tileemu_status te_x86_decode(const uint8_t *bytes, size_t size, te_x86_instruction *instruction);

/* Returns the length, or 0 if no encoding has these operands. */
size_t te_x86_encode(const te_x86_instruction *instruction, uint8_t bytes[TE_X86_MAX_LENGTH]);

/* Whether it uses r16 to r31, which only APX has. */
bool te_x86_uses_apx(const te_x86_instruction *instruction);

/* The op that an instruction at `pc` performs; its site is `pc`. `registers` is read only at the numbers that
 * the instruction names, and `segment_base` only if it names a segment. */
void te_x86_resolve(const te_x86_instruction *instruction, const uint64_t *registers, uint64_t pc,
                    uint64_t segment_base, te_op *op);

#endif
