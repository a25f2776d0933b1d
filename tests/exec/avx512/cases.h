/* Every form of every vector instruction, and random cases of each with their expected outcome. */
#ifndef TESTS_AVX512_CASES_H
#define TESTS_AVX512_CASES_H

#include "exec/avx512/machine.h"
#include "exec/avx512/model.h"

typedef enum form_encoding { FORM_EVEX, FORM_VEX, FORM_LEGACY } form_encoding;
typedef enum form_masking { FORM_UNMASKED, FORM_MERGING, FORM_ZEROING } form_masking;

/* An encoding but for its registers, address and immediate. */
typedef struct test_form {
  uint8_t encoding, map, prefix, opcode, w, length, masking;
  int8_t digit; /* ModRM.reg, or -1 where it names a register */
  bool memory, embedded, uses_vvvv;
  ZydisMnemonic mnemonic;
} test_form;

typedef struct test_case {
  machine before;
  model model; /* found, but not yet filled */
  decoded code;
  uint64_t pc;
  window where;
  uint32_t offset; /* of the memory operand in the window, which it may overrun */
} test_case;

/* All that the decoder accepts and that a host with AVX2 alone lacks. The caller does not free them. */
const test_form *all_forms(size_t *count);

/* False if the instruction has no model. */
bool make_case(const test_form *shape, uint64_t *seed, test_case *c);

void randomize_machine(machine *registers, uint32_t element, uint64_t *seed);

/* Computes `after`, and completes the case's model. */
void expect(test_case *c, machine *after);

/* The operand that is in memory, or NULL. */
const ZydisDecodedOperand *memory_operand(const decoded *code);

#endif
