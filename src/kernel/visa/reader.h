/* What the parts of the vISA parser share. Each function skips spaces first. One that returns bool has taken
 * nothing if it is false, unless it says why with te_visa_fail. */
#ifndef TE_KERNEL_VISA_READER_H
#define TE_KERNEL_VISA_READER_H

#include "base/list.h"
#include "kernel/visa/program.h"

typedef struct te_visa_variable {
  const char *name; /* in the text; NULL for an argument */
  uint32_t name_length;
  uint32_t depth; /* of braces */
  tileemu_type type;
  bool is_predicate;
  uint32_t offset;
  uint32_t bytes; /* from there to the end of what it is an alias of, or to its own */
} te_visa_variable;

typedef struct te_visa_reader {
  const char *at; /* in a line, which a zero byte ends */
  char reason[160];
  uint32_t depth;
  TE_LIST(te_visa_variable) variables; /* the arguments come first */
  te_visa_program *program;
} te_visa_reader;

/* Keeps the first reason, and returns false. */
__attribute__((format(printf, 2, 3))) bool te_visa_fail(te_visa_reader *in, const char *format, ...);

/* Takes this text, in either case. A word must not go on after it. */
bool te_visa_take(te_visa_reader *in, const char *text);
bool te_visa_take_word(te_visa_reader *in, const char *word);

/* The same, and fails without it. */
bool te_visa_expect(te_visa_reader *in, const char *text);

/* A decimal number below 2^16, or else fails. */
bool te_visa_count(te_visa_reader *in, uint32_t *count);

/* Decimal or hexadecimal, with any sign, or else fails. */
bool te_visa_integer(te_visa_reader *in, int64_t *value);

size_t te_visa_name_length(const char *text);
bool te_visa_type(te_visa_reader *in, tileemu_type *type);
const char *te_visa_type_name(tileemu_type type);

/* These fail if the next thing is something else, or if its channels would leave its variable. */
const te_visa_variable *te_visa_variable_named(te_visa_reader *in);
bool te_visa_source(te_visa_reader *in, uint32_t channels, te_visa_operand *operand);
bool te_visa_result(te_visa_reader *in, uint32_t channels, te_visa_operand *operand);

/* Whole registers, or %null. `room` is how many bytes they have. */
bool te_visa_raw(te_visa_reader *in, te_visa_operand *operand, uint32_t *room);

/* An instruction's mask and number of channels. */
bool te_visa_channels(te_visa_reader *in, te_visa_instruction *instruction);

/* The rest of a DPAS, or of an instruction that accesses memory. False without a reason if it is neither. */
bool te_visa_op(te_visa_reader *in, te_visa_instruction *instruction);

#endif
