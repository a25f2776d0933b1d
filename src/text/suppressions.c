/* Parses the rules that suppress findings. */
#include "text/suppressions.h"
#include "text/scanner.h"
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 4096 };

static const char *code_name(uint32_t code) {
  return te_code_names[code];
}

static const te_vocabulary code_names = {"finding code", TE_CODE_COUNT, code_name};

static bool parse_codes(const char *list, size_t size, te_code_set *codes, te_error *error) {
  for (size_t at = 0; at <= size;) {
    const char *comma = memchr(list + at, ',', size - at);
    const size_t length = comma ? (size_t)(comma - list) - at : size - at;
    uint32_t code;
    if (!te_name_read(&code_names, list + at, length, &code, error)) return false;
    *codes |= 1U << code;
    at += length + 1;
  }
  return true;
}

bool te_suppress_codes(te_suppressions *suppressions, const char *list, te_error *error) {
  return parse_codes(list, strlen(list), &suppressions->disabled, error);
}

/* Takes ":LINE" off the end of a rule of `*length` characters. */
static bool parse_line(const char *rule, size_t *length, uint32_t *line, te_error *error) {
  const char *colon = strrchr(rule, ':');
  if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")]) return true;
  const unsigned long long number = strtoull(colon + 1, NULL, 10);
  if (number == 0 || number > UINT32_MAX) return TE_FAIL(error, "'%s' is not a line number", colon + 1);
  *line = (uint32_t)number;
  *length = (size_t)(colon - rule);
  return true;
}

bool te_suppress_place(te_suppressions *suppressions, const char *rule, te_error *error) {
  te_suppression item = {.pattern = suppressions->text_size};
  const char *place = rule;
  size_t length = strlen(rule);
  if (!parse_line(rule, &length, &item.line, error)) return false;

  const char *colon = memchr(rule, ':', length);
  if (colon && colon[1] != ':') { /* two colons belong to a C++ name */
    if (!parse_codes(rule, (size_t)(colon - rule), &item.codes, error)) return false;
    place = colon + 1;
    length -= (size_t)(place - rule);
  } else {
    item.codes = ~(te_code_set)0;
  }
  if (length == 0) return TE_FAIL(error, "'%s' names no place: the form is [CODE:]PLACE[:LINE]", rule);
  uint32_t code;
  if (place == rule && te_name_find(&code_names, place, length, &code))
    return TE_FAIL(error, "'%s' names no place: for everywhere, write '%s:*'", rule, code_name(code));
  if (suppressions->count == TE_MAX_SUPPRESSIONS || length >= TE_SUPPRESSION_TEXT - suppressions->text_size)
    return TE_FAIL(error, "too many suppressions: the limit is %d, with %d characters in all",
                   TE_MAX_SUPPRESSIONS, TE_SUPPRESSION_TEXT);

  memcpy(suppressions->text + item.pattern, place, length);
  suppressions->text[item.pattern + length] = '\0';
  suppressions->text_size += (uint32_t)length + 1;
  suppressions->items[suppressions->count++] = item;
  return true;
}

static char *without_comment_and_spaces(char *line) {
  size_t length = strcspn(line, "#");
  while (length > 0 && isspace((unsigned char)line[length - 1])) length--;
  line[length] = '\0';
  return line + strspn(line, " \t");
}

static bool read_rules(te_suppressions *suppressions, FILE *file, const char *path, te_error *error) {
  te_scanner in = {.stream = file, .longest_line = LONGEST_LINE, .error = error};
  te_next next;
  while ((next = te_scan_line(&in)) == TE_NEXT_RECORD) {
    const char *rule = without_comment_and_spaces(in.text + (in.at - in.text));
    if (*rule && !te_suppress_place(suppressions, rule, error)) break;
  }
  if (next != TE_NEXT_END) te_prefix_line(&in, path);
  free(in.text);
  return next == TE_NEXT_END;
}

bool te_suppress_from_file(te_suppressions *suppressions, const char *path, te_error *error) {
  FILE *file = fopen(path, "re");
  if (!file) return TE_FAIL(error, "%s: %s", path, strerror(errno));
  const bool ok = read_rules(suppressions, file, path, error);
  fclose(file);
  return ok;
}
