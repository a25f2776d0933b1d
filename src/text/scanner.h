/* Takes words and punctuation from a line: the current one of a file, or a command. */
#ifndef TE_TEXT_SCANNER_H
#define TE_TEXT_SCANNER_H

#include "text/names.h"
#include "trace/source.h"
#include <stdio.h>

typedef struct te_word {
  const char *text; /* in the current line; not terminated */
  size_t length;
} te_word;

/* For "%.*s". */
#define TE_WORD(word) ((word).length < 80 ? (int)(word).length : 80), (word).text

/* Errors get no place here: the assembler adds `line` to whichever reaches it. */
typedef struct te_scanner {
  FILE *stream; /* NULL for a command, which is one line and has no comments */
  uint64_t longest_line;
  bool is_trace; /* its errors then say what else the file may be, and how to raise the limit */
  te_error *error;
  bool syntax_error; /* the error is of what stands where, not of a value */
  char *text;        /* the current line */
  uint64_t capacity;
  const char *at;
  uint32_t line;
  uint64_t offset; /* bytes read */
} te_scanner;

static inline te_scanner te_scan_command(const char *line, te_error *error) {
  return (te_scanner){.at = line, .error = error};
}

/* TE_NEXT_RECORD means that there is a line. */
te_next te_scan_line(te_scanner *in);

/* Puts "PATH:LINE: " before the error, or "PATH: " if no line was read. */
void te_prefix_line(const te_scanner *in, const char *path);

/* The next character after any spaces; '\0' at a comment or the end of the line. */
char te_scan_peek(te_scanner *in);

/* Takes the character if it is next. */
bool te_scan_accept(te_scanner *in, char wanted);

/* Takes a word if it is next, in any letter case. */
bool te_scan_keyword(te_scanner *in, const char *keyword);

/* Takes "KEY=" if it is next, after an optional comma. */
bool te_scan_key(te_scanner *in, const char *key);

/* Takes the letters, digits and underscores that are next; there may be none. */
te_word te_scan_word(te_scanner *in);

/* Takes everything up to the next blank. */
te_word te_scan_token(te_scanner *in);

/* As te_scan_keyword, but it must be a whole token: "nan" is not next in "nan.c:3". */
bool te_scan_whole(te_scanner *in, const char *keyword);

/* Takes a number if one is next: decimal, or hex after 0x. */
bool te_scan_number(te_scanner *in, uint64_t *number);

/* These fail with an error unless what they want is next. */
bool te_scan_expect(te_scanner *in, char wanted);
bool te_scan_name(te_scanner *in, const te_vocabulary *vocabulary, uint32_t *value);
bool te_scan_end(te_scanner *in); /* a trailing comma is fine */
bool te_need_number(te_scanner *in, const char *what, uint64_t *number);
bool te_need_end(te_scanner *in); /* of a command */

/* A string in double quotes, in which \" \\ and \xNN are escapes. The caller frees it. NULL on an error. */
char *te_scan_string(te_scanner *in);

/* Sets the error "expected WHAT, but found ...". */
void te_scan_complain(te_scanner *in, const char *what);

static inline bool te_scan_expected(te_scanner *in, const char *what) {
  te_scan_complain(in, what);
  return false;
}

static inline bool te_is_digit(char c) {
  return c >= '0' && c <= '9';
}

#endif
