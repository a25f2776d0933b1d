/* Takes a command line apart. Each function skips blanks first, and moves the cursor only if it succeeds. */
#ifndef TE_DEBUG_COMMANDS_WORDS_H
#define TE_DEBUG_COMMANDS_WORDS_H

#include "base/error.h"
#include <stddef.h>
#include <stdint.h>

typedef struct te_word {
  const char *text;
  size_t length;
} te_word;

/* For "%.*s". A word of any length makes a message of a sane one. */
#define TE_WORD(word) (int)((word).length < 80 ? (word).length : 80), (word).text

bool te_at_end(const char **cursor);
bool te_take_char(const char **cursor, char wanted);

/* Letters, digits and underscores; empty if there are none. */
te_word te_take_name(const char **cursor);

/* Everything up to the next blank. */
te_word te_take_word(const char **cursor);

/* A whole word, in any letter case. */
bool te_take_keyword(const char **cursor, const char *keyword);

/* Decimal, or hex after 0x. */
bool te_take_number(const char **cursor, uint64_t *number);

/* These complain of what stands there instead. */
bool te_need_number(const char **cursor, const char *what, uint64_t *number, te_error *error);
bool te_need_end(const char **cursor, te_error *error);

#endif
