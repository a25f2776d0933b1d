/* An instruction taken apart into the fields of its encoding, with the five-bit register numbers of APX. It
 * can be put together again with other registers, as a form that the host and Zydis know. */
#ifndef TE_EXEC_CODE_FIELDS_H
#define TE_EXEC_CODE_FIELDS_H

#include "exec/code/registers.h"
#include <Zydis/Zydis.h>

enum { TE_EVEX = 0x62, TE_REX2 = 0xD5, TE_FIELDS_MAX_BYTES = 2 * TE_X86_MAX_LENGTH + 8 };

/* In the last byte of an EVEX prefix. */
enum { TE_EVEX_ZEROING = 0x80, TE_EVEX_EMBEDDED = 0x10, TE_EVEX_MASK = 0x07 };

typedef struct te_fields {
  ZydisInstructionEncoding encoding; /* legacy, VEX or EVEX */
  uint8_t prefixes[TE_X86_MAX_LENGTH + 2], prefix_count;
  bool has_rex, has_rex2, w;
  uint8_t map, pp, opcode;
  uint8_t length, controls; /* L or L'L; and the TE_EVEX_ bits */
  uint8_t reg, vvvv;
  uint8_t rm, index;                          /* `rm` is also a base, or the register in an opcode */
  uint8_t tail[TE_X86_MAX_LENGTH], tail_size; /* ModRM and all after it */
} te_fields;

/* Takes all of `size` as the instruction. False if the bytes end before its opcode, or its prefixes clash. */
bool te_read_fields(const uint8_t *bytes, size_t size, te_fields *fields);

/* Returns the size. A general register past r15 comes out as another. */
uint32_t te_write_fields(const te_fields *fields, uint8_t bytes[TE_FIELDS_MAX_BYTES]);

/* The field that names an operand, or NULL for one that is implied. */
uint8_t *te_field_of(te_fields *fields, ZydisOperandEncoding encoding);

/* The rest is for an instruction with a ModRM byte. */

static inline bool te_rm_is_memory(const te_fields *fields) {
  return fields->tail[0] >> 6 != 3;
}

/* Of ModRM, SIB and the displacement. */
uint32_t te_rm_size(const te_fields *fields);

/* These replace the r/m operand and keep the immediate. A base must not be RSP, RBP, R12 or R13. */
void te_set_rm_register(te_fields *fields, uint8_t number);
void te_set_rm_base(te_fields *fields, uint8_t number);
void te_set_rm_at_gs(te_fields *fields, uint32_t offset);

/* Leaves only the prefixes that bear on the address. */
void te_keep_address_prefixes(te_fields *fields);

#endif
