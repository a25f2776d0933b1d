/* Evaluates the expressions and runs the loops of a compiled program. */
#include "text/program.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { COUNTING_STEPS = 2000000 };

static inline bool apply(te_node_kind kind, int64_t left, int64_t right, int64_t *result) {
  switch (kind) {
  case TE_NODE_ADD:
    return !__builtin_add_overflow(left, right, result);
  case TE_NODE_SUBTRACT:
    return !__builtin_sub_overflow(left, right, result);
  case TE_NODE_MULTIPLY:
    return !__builtin_mul_overflow(left, right, result);
  default:
    if (right == 0 || (right == -1 && left == INT64_MIN)) return false;
    *result = kind == TE_NODE_DIVIDE ? left / right : left % right;
    return true;
  }
}

bool te_apply_operator(te_node_kind kind, int64_t left, int64_t right, int64_t *result, te_error *error) {
  return apply(kind, left, right, result) || TE_FAIL(error, "%" PRId64 " %c %" PRId64 " %s", left, (char)kind,
                                                     right, right ? "overflows 64 bits" : "divides by zero");
}

static bool value_of(te_program *program, const te_expression *expression, int64_t *value, te_error *error) {
  int64_t *values = program->values;
  for (uint32_t i = expression->first; i < expression->end; i++) {
    const te_node *node = &program->nodes[i];
    if (node->kind != TE_NODE_CONSTANT && node->kind != TE_NODE_VARIABLE &&
        !apply(node->kind, values[node->left], values[node->right], &values[i]))
      return te_apply_operator(node->kind, values[node->left], values[node->right], value, error);
  }
  *value = expression->loops ? values[expression->result] : expression->constant;
  return true;
}

bool te_field_set(const te_field *field, void *at, int64_t value, te_error *error) {
  if (value < field->smallest || value > field->largest)
    return TE_FAIL(error, "%s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, field->what, value,
                   field->smallest, field->largest);
  if (field->size == sizeof value)
    memcpy(at, &value, sizeof value);
  else
    memcpy(at, &value, field->size); /* the host is little-endian */
  return true;
}

bool te_statement_record(te_program *program, const te_statement *statement, te_record *record,
                         te_error *error) {
  *record = statement->record;
  for (uint32_t i = 0; i < statement->binding_count; i++) {
    const te_binding *binding = &program->bindings[statement->first_binding + i];
    int64_t value;
    if (!value_of(program, &binding->expression, &value, error) ||
        !te_field_set(&binding->field, (uint8_t *)record + binding->offset, value, error))
      return false;
  }
  return true;
}

static bool enter_loop(te_program *program, te_loop *loop, te_error *error) {
  int64_t from, to;
  if (!value_of(program, &loop->from, &from, error) || !value_of(program, &loop->to, &to, error) ||
      !value_of(program, &loop->step, &loop->stride, error))
    return false;
  if (loop->stride <= 0)
    return TE_FAIL(error, "the step of a loop must be positive, but is %" PRId64, loop->stride);
  program->values[loop->variable] = from;
  loop->remaining = from < to ? ((uint64_t)to - (uint64_t)from - 1) / (uint64_t)loop->stride + 1 : 0;
  return true;
}

bool te_program_control(te_program *program, uint32_t *index, te_error *error) {
  te_statement *statement = &program->statements[(*index)++];
  int64_t value;
  if (statement->kind == TE_STATEMENT_ASSIGN) return value_of(program, &statement->assigned, &value, error);
  if (statement->kind == TE_STATEMENT_FOR) {
    if (!enter_loop(program, &statement->loop, error)) return false;
    if (statement->loop.remaining == 0) *index = statement->loop.end + 1;
    return true;
  }
  te_loop *loop = &program->statements[statement->start].loop;
  if (--loop->remaining) {
    program->values[loop->variable] += loop->stride;
    *index = statement->start + 1;
  }
  return true;
}

typedef struct counter {
  te_program *program;
  uint64_t limit, steps;
} counter;

static uint64_t capped(te_uint128 count) {
  return count > UINT64_MAX ? UINT64_MAX : (uint64_t)count;
}

static uint64_t count_range(counter *c, uint32_t first, uint32_t end);

/* One pass stands for all, unless the loop is uneven. An error is left for the run to report. */
static uint64_t count_loop(counter *c, uint32_t index) {
  te_loop *loop = &c->program->statements[index].loop;
  te_error ignored;
  if (!enter_loop(c->program, loop, &ignored) || loop->remaining == 0) return 0;
  const uint64_t passes = loop->remaining;
  if (!loop->uneven) return capped((te_uint128)passes * count_range(c, index + 1, loop->end + 1));
  uint64_t total = 0, pass = 0;
  for (; pass < passes && total <= c->limit && c->steps < COUNTING_STEPS; pass++) {
    if (pass) c->program->values[loop->variable] += loop->stride;
    total = capped((te_uint128)total + count_range(c, index + 1, loop->end + 1));
  }
  /* Each pass that was not counted runs at least an inner FOR and the END. */
  return capped(total + (te_uint128)(passes - pass) * 2);
}

static uint64_t count_range(counter *c, uint32_t first, uint32_t end) {
  uint64_t total = 0;
  for (uint32_t i = first; i < end; i++, c->steps++) {
    const te_statement *statement = &c->program->statements[i];
    int64_t value;
    te_error ignored;
    if (statement->kind == TE_STATEMENT_ASSIGN) value_of(c->program, &statement->assigned, &value, &ignored);
    total = capped((te_uint128)total + 1 + (statement->kind == TE_STATEMENT_FOR ? count_loop(c, i) : 0));
    if (statement->kind == TE_STATEMENT_FOR) i = statement->loop.end;
  }
  return total;
}

uint64_t te_program_count(te_program *program, uint64_t limit) {
  return count_range(&(counter){program, limit, 0}, 0, (uint32_t)program->statement_count);
}

void te_program_clear(te_program *program) {
  for (uint64_t i = 0; i < program->statement_count; i++) free(program->statements[i].owned);
  for (uint64_t i = 0; i < program->prelude_count; i++) free(program->preludes[i].owned);
  program->prelude_count = program->statement_count = program->binding_count = program->node_count = 0;
}

void te_program_free(te_program *program) {
  te_program_clear(program);
  free(program->preludes);
  free(program->statements);
  free(program->bindings);
  free(program->nodes);
  free(program->values);
}
