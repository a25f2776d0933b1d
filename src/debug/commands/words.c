/* Takes a command line apart. */
#include "debug/commands/words.h"
#include "text/names.h"
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

bool te_at_end(const char **cursor) {
  *cursor += strspn(*cursor, BLANKS);
  return !**cursor;
}

bool te_take_char(const char **cursor, char wanted) {
  if (te_at_end(cursor) || **cursor != wanted) return false;
  (*cursor)++;
  return true;
}

te_word te_take_name(const char **cursor) {
  te_at_end(cursor);
  te_word word = {*cursor, 0};
  while (isalnum((unsigned char)word.text[word.length]) || word.text[word.length] == '_') word.length++;
  *cursor += word.length;
  return word;
}

te_word te_take_word(const char **cursor) {
  te_at_end(cursor);
  const te_word word = {*cursor, strcspn(*cursor, BLANKS)};
  *cursor += word.length;
  return word;
}

bool te_take_keyword(const char **cursor, const char *keyword) {
  const char *after = *cursor;
  const te_word word = te_take_word(&after);
  if (!te_name_equals(word.text, word.length, keyword)) return false;
  *cursor = after;
  return true;
}

bool te_take_number(const char **cursor, uint64_t *number) {
  if (te_at_end(cursor) || !isdigit((unsigned char)**cursor)) return false;
  const bool is_hex = (*cursor)[0] == '0' && tolower((unsigned char)(*cursor)[1]) == 'x';
  char *end;
  errno = 0;
  const uint64_t value = strtoull(*cursor, &end, is_hex ? 16 : 10);
  if (errno) return false;
  *number = value;
  *cursor = end;
  return true;
}

bool te_need_number(const char **cursor, const char *what, uint64_t *number, te_error *error) {
  if (te_take_number(cursor, number)) return true;
  if (te_at_end(cursor)) return TE_FAIL(error, "%s is missing", what);
  const te_word word = te_take_word(cursor);
  return TE_FAIL(error, "expected %s, not '%.*s'", what, TE_WORD(word));
}

bool te_need_end(const char **cursor, te_error *error) {
  if (te_at_end(cursor)) return true;
  const te_word word = te_take_word(cursor);
  return TE_FAIL(error, "unexpected '%.*s'", TE_WORD(word));
}
