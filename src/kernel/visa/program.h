/* A piece of inline vISA, the assembly language of Intel's compiler, with its names resolved. Its variables
 * are bytes of one array, and lie there as they would in registers. It holds no pointer. */
#ifndef TE_KERNEL_VISA_PROGRAM_H
#define TE_KERNEL_VISA_PROGRAM_H

#include "base/error.h"
#include "kernel/run/call_site.h"

enum { TE_VISA_MAX_BYTES = TE_GRF_MAX * TE_GRF_BYTES, TE_VISA_MAX_ARGUMENTS = TE_MAX_CALL_OPERANDS - 1 };

typedef enum te_visa_opcode {
  TE_VISA_MOV,
  TE_VISA_SEL,
  TE_VISA_ADD,
  TE_VISA_MUL,
  TE_VISA_MAD,
  TE_VISA_MIN,
  TE_VISA_MAX,
  TE_VISA_CMP,
  TE_VISA_FCVT,
  TE_VISA_AND, /* from here on, they take only integers */
  TE_VISA_OR,
  TE_VISA_XOR,
  TE_VISA_NOT,
  TE_VISA_BFN,
  TE_VISA_SHL,
  TE_VISA_SHR,
  TE_VISA_ASR,
  TE_VISA_SETP,
  TE_VISA_DPAS, /* from here on, they are ops of the machine */
  TE_VISA_BLOCK,
  TE_VISA_LOAD,
  TE_VISA_STORE
} te_visa_opcode;

typedef enum te_visa_kind { TE_VISA_NONE, TE_VISA_REGION, TE_VISA_IMMEDIATE, TE_VISA_PREDICATE } te_visa_kind;

/* Channel i of a region is element i / width * vertical + i % width * horizontal. A predicate is a dword. */
typedef struct te_visa_operand {
  te_visa_kind kind;
  tileemu_type type;
  uint32_t offset; /* in bytes */
  uint32_t vertical, width, horizontal;
  bool absolute, negated, inverted;
  uint64_t bits; /* of an immediate */
} te_visa_operand;

/* A comparison holds for a set of these. */
enum { TE_VISA_LESS = 1, TE_VISA_EQUAL = 2, TE_VISA_GREATER = 4, TE_VISA_UNORDERED = 8 };

typedef struct te_visa_instruction {
  te_visa_opcode opcode;
  uint32_t channels, first_lane; /* which is also the first bit of its predicates */
  bool no_mask, saturates;
  te_visa_operand predicate;
  te_visa_operand result; /* also the data of a store */
  /* For DPAS: C, B and A. For a 2D block: a payload, or else the members of one. For a load or a store: the
   * addresses. */
  te_visa_operand sources[6];
  union {
    uint32_t table; /* the relations of CMP, or the truth table of BFN */
    te_dpas_form dpas;
    struct {
      te_block_form form;
      int32_t x, y; /* added to the payload's */
    } block;
    struct {
      te_lanes_shape shape;
      int64_t scale, offset;
    } access;
  };
} te_visa_instruction;

/* An operand of the assembly statement, which the text calls $0, $1 and so on. */
typedef struct te_visa_argument {
  enum { TE_VISA_LANES, TE_VISA_UNIFORM, TE_VISA_NUMBER, TE_VISA_TYPED_NUMBER } form;
  tileemu_type type;
  uint32_t bytes;  /* of the variable, for all lanes */
  uint32_t offset; /* which the parser sets */
  int64_t number;
  bool is_input, is_output, is_pointer;
  bool
      is_payload; /* the parser has found this pointer used as an address payload, for which it then stands */
} te_visa_argument;

typedef struct te_visa_program {
  uint32_t bytes;       /* of all variables */
  bool needs_all_lanes; /* some instruction ignores which lanes are active */
  uint32_t argument_count, instruction_count;
  te_visa_argument arguments[TE_VISA_MAX_ARGUMENTS];
  te_visa_instruction instructions[];
} te_visa_program;

static inline size_t te_visa_size(uint32_t instruction_count) {
  return sizeof(te_visa_program) + instruction_count * sizeof(te_visa_instruction);
}

/* Every access of the result is within its variables. The caller frees it. NULL with an error that quotes the
 * line, but has no place. */
te_visa_program *te_visa_parse(const char *text, size_t length, const te_visa_argument *arguments,
                               uint32_t count, te_error *error);

/* What a channel reads from an operand, before its modifiers. */
uint64_t te_visa_read(const uint8_t *variables, const te_visa_operand *operand, uint32_t channel);

/* The channels that an instruction's mask and predicate enable, when these lanes are active. */
uint32_t te_visa_enabled(const uint8_t *variables, const te_visa_instruction *instruction, uint32_t active);

/* Runs an instruction that is not an op of the machine. */
void te_visa_compute(uint8_t *variables, const te_visa_instruction *instruction, uint32_t active);

/* The operands of its call site are the program's arguments that are variables, and then its address. It
 * leaves the outputs in their places. */
te_collective_fn te_run_visa;

#endif
