/* The names of targets, types, instructions and modes. Look-up ignores letter case, whatever the locale. */
#include "text/names.h"
#include "core/machine.h"
#include "num/backend.h"
#include "observe/record.h"
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 31, MOST_CHOICES = 24 };

static const char *target_name(uint32_t value) {
  return te_targets[value].name;
}

static const char *type_name(uint32_t value) {
  return te_types[value].name;
}

static const char *mnemonic(uint32_t value) {
  return te_ops[value].mnemonic;
}

const te_vocabulary te_target_names = {"target", TE_TARGET_COUNT, target_name};
const te_vocabulary te_type_names = {"type", TE_TYPE_COUNT, type_name};
const te_vocabulary te_mnemonics = {"instruction", TE_OPCODE_LIMIT, mnemonic};

/* A vocabulary whose names no other table holds. A value beyond a given count does not compile. */
#define LISTED(variable, what, count, ...)                                                                   \
  static const char *const variable##_table[count] = {__VA_ARGS__};                                          \
  static const char *variable##_at(uint32_t value) {                                                         \
    return variable##_table[value];                                                                          \
  }                                                                                                          \
  const te_vocabulary variable = {what, sizeof variable##_table / sizeof(const char *), variable##_at}

LISTED(te_backend_names, "backend",
       TE_BACKEND_COUNT, [TILEEMU_BACKEND_AUTO] = "auto", [TILEEMU_BACKEND_REFERENCE] = "reference",
       [TILEEMU_BACKEND_AVX2] = "avx2", [TILEEMU_BACKEND_NEON] = "neon", [TILEEMU_BACKEND_AVX512] = "avx512");
LISTED(te_numerics_names, "numerics",
       TE_NUMERICS_COUNT, [TILEEMU_NUMERICS_SILICON] = "silicon", [TILEEMU_NUMERICS_LLVM] = "llvm",
       [TILEEMU_NUMERICS_EXACT] = "exact", [TILEEMU_NUMERICS_CHAIN] = "chain",
       [TILEEMU_NUMERICS_STAGE] = "stage", [TILEEMU_NUMERICS_WIDE] = "wide");
LISTED(te_rules_names, "rules", TE_RULE_SET_COUNT, [TILEEMU_RULES_UARCH] = "uarch",
       [TILEEMU_RULES_MLIR] = "mlir", [TILEEMU_RULES_HW] = "hw");
LISTED(te_fault_names, "fault", , [TILEEMU_FAULT_UD] = "ud", [TILEEMU_FAULT_GP] = "gp",
       [TILEEMU_FAULT_PF] = "pf", [TILEEMU_FAULT_ILLEGAL] = "illegal");
LISTED(te_hint_names, "prefetch hint",
       TE_HINT_COUNT, [TE_HINT_T0] = "t0", [TE_HINT_T1] = "t1", [TE_HINT_T2] = "t2", [TE_HINT_NTA] = "nta");
LISTED(te_flush_names, "denormal class",
       , [0] = "none", [TE_FLUSH_F16] = "f16", [TE_FLUSH_BF16_TF32] = "bf16", [TE_FLUSH_F32] = "f32");

static int32_t lower(char c) {
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool te_name_equals(const char *text, size_t length, const char *name) {
  for (size_t i = 0; i < length; i++)
    if (name[i] == '\0' || lower(text[i]) != lower(name[i])) return false;
  return name[length] == '\0';
}

/* LLVM and MLIR write a signed integer type as i32. */
static bool is_alias(const te_vocabulary *vocabulary, const char *text, size_t length, const char *name) {
  return vocabulary == &te_type_names && length > 1 && name[0] == 's' && lower(text[0]) == 'i' &&
         te_name_equals(text + 1, length - 1, name + 1);
}

bool te_name_find(const te_vocabulary *vocabulary, const char *text, size_t length, uint32_t *value) {
  for (uint32_t candidate = 0; candidate < vocabulary->count; candidate++) {
    const char *name = vocabulary->name(candidate);
    if (!name || !(te_name_equals(text, length, name) || is_alias(vocabulary, text, length, name))) continue;
    *value = candidate;
    return true;
  }
  return false;
}

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

/* Edits from one to the other, where swapping two neighbours is one. */
static size_t distance(const char *text, size_t length, const char *name) {
  const size_t name_length = strnlen(name, LONGEST_NAME);
  size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
  for (size_t i = 0; i <= length; i++)
    for (size_t j = 0; j <= name_length; j++) {
      cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                           cost[i - 1][j - 1] + (lower(text[i - 1]) != name[j - 1]));
      if (i > 1 && j > 1 && lower(text[i - 1]) == name[j - 2] && lower(text[i - 2]) == name[j - 1])
        cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  return cost[length][name_length];
}

const char *te_name_suggest(const te_vocabulary *vocabulary, const char *text, size_t length) {
  if (length > LONGEST_NAME) return NULL;
  const char *best = NULL;
  size_t best_distance = smaller(length / 3 + 1, 3) + (length > 1);
  for (uint32_t candidate = 0; candidate < vocabulary->count; candidate++) {
    const char *name = vocabulary->name(candidate);
    const size_t edits = name ? distance(text, length, name) : SIZE_MAX;
    if (edits >= best_distance) continue;
    best = name;
    best_distance = edits;
  }
  return best;
}

bool te_name_read(const te_vocabulary *vocabulary, const char *text, size_t length, uint32_t *value,
                  te_error *error) {
  if (te_name_find(vocabulary, text, length, value)) return true;
  char *const out = error->message;
  const size_t size = sizeof error->message;
  size_t used =
      (size_t)snprintf(out, size, "unknown %s '%.*s'", vocabulary->what, (int)smaller(length, 80), text);
  const char *suggestion = te_name_suggest(vocabulary, text, length);
  if (suggestion && used < size)
    used += (size_t)snprintf(out + used, size - used, "; did you mean '%s'?", suggestion);
  if (vocabulary->count > MOST_CHOICES) return false;
  const char *separator = suggestion ? " The choices are " : "; the choices are ";
  for (uint32_t choice = 0; choice < vocabulary->count && used < size; choice++) {
    if (!vocabulary->name(choice)) continue;
    used += (size_t)snprintf(out + used, size - used, "%s%s", separator, vocabulary->name(choice));
    separator = ", ";
  }
  return false;
}
