/* Parses the rules that suppress findings, and applies them. */
#include "report/suppress.h"
#include "text/names.h"
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_CODES = (1 << TE_FINDING_CODE_COUNT) - 1 };

static const char *code_name(uint32_t code) {
  return te_finding_names[code];
}

static const te_vocabulary code_names = {"finding code", TE_FINDING_CODE_COUNT, code_name};

static bool parse_codes(const char *list, size_t size, uint32_t *codes, te_error *error) {
  for (size_t at = 0; at <= size;) {
    const char *comma = memchr(list + at, ',', size - at);
    const size_t length = comma ? (size_t)(comma - list) - at : size - at;
    uint32_t code;
    if (!te_name_find(&code_names, list + at, length, &code)) {
      te_name_complain(&code_names, list + at, length, error->message, sizeof error->message);
      return false;
    }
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
    item.codes = ALL_CODES;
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
  char line[4096];
  for (uint32_t number = 1; fgets(line, sizeof line, file); number++) {
    if (!strchr(line, '\n') && !feof(file))
      return TE_FAIL(error, "%s:%u: the line is too long, or is not text", path, number);
    const char *rule = without_comment_and_spaces(line);
    if (*rule && !te_suppress_place(suppressions, rule, error)) {
      te_error_prefix(error, "%s:%u: ", path, number);
      return false;
    }
  }
  return !ferror(file) || TE_FAIL(error, "%s: %s", path, strerror(errno));
}

bool te_suppress_from_file(te_suppressions *suppressions, const char *path, te_error *error) {
  FILE *file = fopen(path, "re");
  if (!file) return TE_FAIL(error, "%s: %s", path, strerror(errno));
  const bool ok = read_rules(suppressions, file, path, error);
  fclose(file);
  return ok;
}

static bool matches_end_of_path(const char *pattern, const char *path) {
  while (fnmatch(pattern, path, 0) != 0) {
    path = strchr(path, '/');
    if (!path) return false;
    path++;
  }
  return true;
}

bool te_is_suppressed(const te_suppressions *suppressions, const te_scene *scene, const te_finding *finding) {
  if (suppressions->disabled >> finding->code & 1) return true;
  if (suppressions->count == 0) return false;
  const te_location location = te_scene_locate(scene, finding->site);
  for (uint32_t i = 0; i < suppressions->count; i++) {
    const te_suppression *item = &suppressions->items[i];
    const char *pattern = suppressions->text + item->pattern;
    if (!(item->codes >> finding->code & 1) || (item->line && item->line != location.line)) continue;
    if (matches_end_of_path(pattern, location.file) || fnmatch(pattern, location.function, 0) == 0)
      return true;
  }
  return false;
}

uint32_t te_remove_suppressed(const te_suppressions *suppressions, const te_scene *scene,
                              te_findings *findings) {
  const uint32_t before = findings->count;
  findings->count = 0;
  for (uint32_t i = 0; i < before; i++)
    if (!te_is_suppressed(suppressions, scene, &findings->items[i]))
      findings->items[findings->count++] = findings->items[i];
  return before - findings->count;
}

void te_print_dropped_findings(FILE *out, const te_findings *findings) {
  if (findings->dropped)
    fprintf(out, "tileemu: %" PRIu64 " more at sites beyond the first %d; --disable makes room for them\n",
            findings->dropped, TE_MAX_FINDINGS);
}

bool te_report_findings(FILE *out, const te_suppressions *suppressions, const te_scene *scene,
                        te_findings *findings) {
  te_remove_suppressed(suppressions, scene, findings);
  for (uint32_t i = 0; i < findings->count; i++) te_print_finding(out, scene, &findings->items[i]);
  te_print_dropped_findings(out, findings);
  return findings->count || findings->dropped;
}
