/* A program is one top-level statement of a text trace, compiled: at most a loop and all that it holds. Only
 * one is kept at a time, so a trace of any length streams. */
#ifndef TE_TEXT_PROGRAM_H
#define TE_TEXT_PROGRAM_H

#include "base/error.h"
#include "observe/record.h"

typedef enum te_node_kind {
  TE_NODE_CONSTANT,
  TE_NODE_VARIABLE,
  TE_NODE_ADD = '+',
  TE_NODE_SUBTRACT = '-',
  TE_NODE_MULTIPLY = '*',
  TE_NODE_DIVIDE = '/',
  TE_NODE_REMAINDER = '%'
} te_node_kind;

/* Each node of an expression computes one value from values before it. */
typedef struct te_node {
  te_node_kind kind;
  uint32_t left, right; /* indices of values */
} te_node;

/* A constant; or else values[result], once nodes first to end have been evaluated. */
typedef struct te_expression {
  int64_t constant;
  uint64_t loops; /* a bit for each enclosing loop that it varies with; 0 for a constant */
  uint32_t first, end, result;
} te_expression;

/* An integer field of a statement's record, and the values that it may take. */
typedef struct te_field {
  void *at;
  uint32_t size;
  int64_t smallest, largest;
  const char *what; /* "the stride" */
} te_field;

#define TE_FIELD(field, smallest, largest, what)                                                             \
  ((te_field){&(field), sizeof(field), smallest, largest, what})

/* A field that is computed each time that its statement runs. */
typedef struct te_binding {
  te_expression expression;
  te_field field;  /* but for `at` */
  uint32_t offset; /* in the record */
} te_binding;

typedef enum te_statement_kind {
  TE_STATEMENT_RECORD,
  TE_STATEMENT_DATA, /* a write or an expectation of any size */
  TE_STATEMENT_ASSIGN,
  TE_STATEMENT_FOR,
  TE_STATEMENT_END
} te_statement_kind;

typedef enum te_data_origin { TE_DATA_VALUES, TE_DATA_FILL, TE_DATA_RANDOM, TE_DATA_FILE } te_data_origin;

typedef struct te_data_statement {
  te_data_origin origin;
  uint64_t size;   /* in bytes */
  uint64_t number; /* the bits of a fill, or the seed */
} te_data_statement;

typedef struct te_loop {
  te_expression from, to, step;
  uint32_t variable, end; /* the index of its value, and of its END */
  bool uneven;            /* the length of a loop inside it varies with it */
  uint64_t remaining;     /* while it runs */
  int64_t stride;
} te_loop;

typedef struct te_statement {
  te_statement_kind kind;
  uint32_t line;
  uint32_t first_binding, binding_count;
  void *owned; /* the values or the path of data, or the names in the record */
  te_record record;
  union {
    te_data_statement data;
    te_expression assigned;
    te_loop loop;
    uint32_t start; /* of an END: the index of its FOR */
  };
} te_statement;

/* A record that comes once before the program, wherever in a loop it arose. A site repeats on rising lines.
 */
typedef struct te_prelude {
  te_record record;
  uint32_t repeats;
  char *owned;
} te_prelude;

typedef struct te_program {
  te_prelude *preludes;
  uint64_t prelude_count, prelude_capacity;
  te_statement *statements;
  uint64_t statement_count, statement_capacity;
  te_binding *bindings;
  uint64_t binding_count, binding_capacity;
  te_node *nodes;
  int64_t *values; /* one for each node */
  uint64_t node_count, node_capacity, value_capacity;
} te_program;

bool te_apply_operator(te_node_kind kind, int64_t left, int64_t right, int64_t *result, te_error *error);

/* Checks the range, and stores. */
bool te_field_set(const te_field *field, void *at, int64_t value, te_error *error);

/* A statement's record with its fields computed. */
bool te_statement_record(te_program *program, const te_statement *statement, te_record *record,
                         te_error *error);

/* Does the ASSIGN, FOR or END at `*index`, and moves that to the statement that comes next. */
bool te_program_control(te_program *program, uint32_t *index, te_error *error);

/* At least how many statements will run; the count is exact unless that would take long to find. It stops
 * soon after `limit`. */
uint64_t te_program_count(te_program *program, uint64_t limit);

void te_program_clear(te_program *program);
void te_program_free(te_program *program);

#endif
