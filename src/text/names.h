/* The names of targets, types, instructions and modes. Look-up ignores letter case. */
#ifndef TE_TEXT_NAMES_H
#define TE_TEXT_NAMES_H

#include "base/error.h"
#include <stddef.h>
#include <stdint.h>

/* A vocabulary gives the name of each value below `count`, or NULL where a value has none. */
typedef struct te_vocabulary {
  const char *what; /* "target" */
  uint32_t count;
  const char *(*name)(uint32_t value);
} te_vocabulary;

extern const te_vocabulary te_target_names, te_type_names, te_mnemonics, te_backend_names, te_numerics_names,
    te_rules_names, te_fault_names, te_flush_names, te_hint_names;

bool te_name_equals(const char *text, size_t length, const char *name);
bool te_name_find(const te_vocabulary *vocabulary, const char *text, size_t length, uint32_t *value);

/* The name that `text` is most likely a slip for, or NULL. */
const char *te_name_suggest(const te_vocabulary *vocabulary, const char *text, size_t length);

/* As te_name_find, with the error "unknown target 'x'", then a suggestion or the choices. */
bool te_name_read(const te_vocabulary *vocabulary, const char *text, size_t length, uint32_t *value,
                  te_error *error);

#endif
