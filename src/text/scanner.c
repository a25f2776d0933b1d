/* Takes words and punctuation from a line: the current one of a file, or a command. */
#include "text/scanner.h"
#include "base/grow.h"
#include "text/literal.h"
#include <errno.h>
#include <inttypes.h>

static bool check_first_line(te_scanner *in, uint64_t length) {
  if (length >= 2 && (memcmp(in->text, "\xFF\xFE", 2) == 0 || memcmp(in->text, "\xFE\xFF", 2) == 0))
    return TE_FAIL(in->error, "this file is UTF-16; save it as UTF-8");
  if (in->is_trace && length >= 6 && memcmp(in->text, "\x93NUMPY", 6) == 0)
    return TE_FAIL(in->error,
                   "this is a NumPy array, not a trace; load it with .buffer NAME TYPE SIZE = file \"...\"");
  return true;
}

static bool read_line(te_scanner *in, int c) {
  uint64_t length = 0;
  if (in->line == UINT32_MAX) return TE_FAIL(in->error, "there are too many lines");
  in->line++;
  for (;; c = getc_unlocked(in->stream)) {
    if (!TE_GROW(in->text, in->capacity, length + 1)) return TE_FAIL(in->error, "out of memory");
    if (c == EOF || c == '\n' || c == '\r' || c == '\0') break;
    if (length == in->longest_line)
      return TE_FAIL(in->error, "the line is longer than the limit of %" PRIu64 " bytes%s", in->longest_line,
                     in->is_trace ? "; --max-line raises it" : "");
    in->text[length++] = (char)c;
  }
  in->text[length] = '\0';
  in->at = in->text;
  in->offset += length + 1;
  if (in->line == 1 && !check_first_line(in, length)) return false;
  if (c == '\0')
    return TE_FAIL(in->error, "there is a NUL byte: this is not %s",
                   in->is_trace ? "a text trace, nor a binary one" : "text");
  if (c == '\r' && (c = getc_unlocked(in->stream)) != '\n' && c != EOF) ungetc(c, in->stream);
  /* A byte-order mark, also where files have been joined. */
  if (strncmp(in->at, "\xEF\xBB\xBF", 3) == 0) in->at += 3;
  return true;
}

te_next te_scan_line(te_scanner *in) {
  const int first = getc_unlocked(in->stream);
  if (first != EOF && !read_line(in, first)) return TE_NEXT_ERROR;
  if (!ferror(in->stream)) return first == EOF ? TE_NEXT_END : TE_NEXT_RECORD;
  te_error_set(in->error, "cannot read: %s", strerror(errno));
  return TE_NEXT_ERROR;
}

void te_prefix_line(const te_scanner *in, const char *path) {
  if (in->line)
    te_error_prefix(in->error, "%s:%" PRIu32 ": ", path, in->line);
  else
    te_error_prefix(in->error, "%s: ", path);
}

static bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

char te_scan_peek(te_scanner *in) {
  for (;; in->at++) {
    const char c = *in->at;
    if (c == '\xC2' && in->at[1] == '\xA0')
      in->at++; /* a no-break space, as pasted from a web page */
    else if (in->stream && (c == '#' || c == ';' || (c == '/' && in->at[1] == '/')))
      return '\0';
    else if (!is_blank(c))
      return c;
  }
}

bool te_scan_accept(te_scanner *in, char wanted) {
  const bool found = te_scan_peek(in) == wanted;
  in->at += found;
  return found;
}

te_word te_scan_word(te_scanner *in) {
  te_scan_peek(in);
  const char *start = in->at;
  while (te_is_digit(*in->at) || *in->at == '_' || (uint32_t)((*in->at | 0x20) - 'a') < 26) in->at++;
  return (te_word){start, (size_t)(in->at - start)};
}

te_word te_scan_token(te_scanner *in) {
  te_scan_peek(in);
  const char *start = in->at;
  while (*in->at && !is_blank(*in->at)) in->at++;
  return (te_word){start, (size_t)(in->at - start)};
}

static bool keep_if(te_scanner *in, te_word taken, const char *keyword) {
  const bool found = te_name_equals(taken.text, taken.length, keyword);
  if (!found) in->at = taken.text;
  return found;
}

bool te_scan_keyword(te_scanner *in, const char *keyword) {
  return keep_if(in, te_scan_word(in), keyword);
}

bool te_scan_whole(te_scanner *in, const char *keyword) {
  return keep_if(in, te_scan_token(in), keyword);
}

bool te_scan_number(te_scanner *in, uint64_t *number) {
  if (!te_is_digit(te_scan_peek(in))) return false;
  char *end;
  errno = 0;
  const uint64_t value = strtoull(in->at, &end, te_name_equals(in->at, 2, "0x") ? 16 : 10);
  if (errno) return false;
  *number = value;
  in->at = end;
  return true;
}

bool te_scan_key(te_scanner *in, const char *key) {
  const char *start = in->at;
  te_scan_accept(in, ',');
  const bool found = te_scan_keyword(in, key) && te_scan_accept(in, '=');
  if (!found) in->at = start;
  return found;
}

void te_scan_complain(te_scanner *in, const char *what) {
  in->syntax_error = true;
  if (te_scan_peek(in) == '\0')
    te_error_set(in->error, "expected %s, but the line ends", what);
  else
    te_error_set(in->error, "expected %s, but found '%.*s'", what,
                 TE_WORD(((te_word){in->at, strcspn(in->at + 1, " \t,") + 1})));
}

bool te_scan_expect(te_scanner *in, char wanted) {
  return te_scan_accept(in, wanted) || te_scan_expected(in, (const char[]){'\'', wanted, '\'', '\0'});
}

bool te_scan_name(te_scanner *in, const te_vocabulary *vocabulary, uint32_t *value) {
  const te_word word = te_scan_word(in);
  if (word.length) return te_name_read(vocabulary, word.text, word.length, value, in->error);
  char what[64];
  snprintf(what, sizeof what, "the %s", vocabulary->what);
  return te_scan_expected(in, what);
}

bool te_scan_end(te_scanner *in) {
  while (te_scan_accept(in, ',')) {
  }
  return te_scan_peek(in) == '\0' || te_scan_expected(in, "the end of the line");
}

bool te_need_number(te_scanner *in, const char *what, uint64_t *number) {
  if (te_scan_number(in, number)) return true;
  const te_word token = te_scan_token(in);
  if (!token.length) return TE_FAIL(in->error, "%s is missing", what);
  return TE_FAIL(in->error, "expected %s, not '%.*s'", what, TE_WORD(token));
}

bool te_need_end(te_scanner *in) {
  const te_word token = te_scan_token(in);
  return !token.length || TE_FAIL(in->error, "unexpected '%.*s'", TE_WORD(token));
}

/* Any other backslash stands for itself, as in a Windows path. */
static char take_character(te_scanner *in) {
  const char *at = in->at++;
  uint64_t code;
  if (at[0] != '\\') return at[0];
  if (at[1] == '"' || at[1] == '\\') return *in->at++;
  if (at[1] != 'x' || !at[2] ||
      !te_literal_parse(TILEEMU_U8, (const char[]){'0', 'x', at[2], at[3]}, 4, &code, in->error))
    return '\\';
  in->at += 3;
  return (char)code;
}

char *te_scan_string(te_scanner *in) {
  if (!te_scan_accept(in, '"')) {
    te_scan_complain(in, "a name in double quotes");
    return NULL;
  }
  char *string = calloc(strlen(in->at) + 1, 1), *end = string;
  while (string && *in->at && *in->at != '"') *end++ = take_character(in);
  if (string && te_scan_accept(in, '"')) return string;
  te_error_set(in->error, string ? "the closing quote is missing" : "out of memory");
  free(string);
  return NULL;
}
