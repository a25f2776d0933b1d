/* The environment variables that load the runtime into a program. */
#include "exec/shared/environment.h"
#include <string.h>

static bool defines(const char *entry, const char *name) {
  const size_t length = strlen(name);
  return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

static size_t count_entries(char *const *environment) {
  size_t count = 0;
  while (environment && environment[count]) count++;
  return count;
}

const char *te_environment_get(char *const *environment, const char *name) {
  for (; environment && *environment; environment++)
    if (defines(*environment, name)) return *environment + strlen(name) + 1;
  return NULL;
}

static const char *kept_value(char *const *environment, const te_variable_edit *edit) {
  const char *value = edit->append ? te_environment_get(environment, edit->name) : NULL;
  return value ? value : "";
}

size_t te_environment_size(char *const *environment, const te_variable_edit *edits, size_t count) {
  size_t size = (count_entries(environment) + count + 1) * sizeof(char *);
  for (const te_variable_edit *edit = edits; edit < edits + count; edit++)
    size += strlen(edit->name) + strlen(kept_value(environment, edit)) + strlen(edit->value) + sizeof "=:";
  return size;
}

static bool is_edited(const char *entry, const te_variable_edit *edits, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (defines(entry, edits[i].name)) return true;
  return false;
}

char **te_environment_edit(char *const *environment, const te_variable_edit *edits, size_t count,
                           void *room) {
  const size_t old_count = count_entries(environment);
  char **entry = room;
  char *text = (char *)(entry + old_count + count + 1);
  for (size_t i = 0; i < old_count; i++)
    if (!is_edited(environment[i], edits, count)) *entry++ = environment[i];
  for (const te_variable_edit *edit = edits; edit < edits + count; edit++) {
    const char *kept = kept_value(environment, edit);
    *entry++ = text;
    text = stpcpy(stpcpy(stpcpy(text, edit->name), "="), kept);
    text = stpcpy(stpcpy(text, *kept ? ":" : ""), edit->value) + 1;
  }
  *entry = NULL;
  return room;
}

static bool holds(char *const *environment, const char *name, const char *item) {
  const char *list = te_environment_get(environment, name);
  return list && strstr(list, item);
}

static size_t append_if_missing(char *const *environment, const char *name, const char *item,
                                te_variable_edit *edit) {
  if (holds(environment, name, item)) return 0;
  *edit = (te_variable_edit){name, item, true};
  return 1;
}

size_t te_loading_edits(char *const *environment, const char *runtime, const char *heap_library,
                        te_variable_edit *edits) {
  size_t count = 0;
  /* The runtime of another copy of tileemu will do. */
  if (!holds(environment, "LD_AUDIT", TE_RUNTIME_NAME))
    edits[count++] = (te_variable_edit){"LD_AUDIT", runtime, true};
  /* With an auditor loaded, a library's thread-local storage comes from malloc. LeakSanitizer, by itself or
   * within AddressSanitizer, takes some such blocks for an old glibc's and crashes at exit. It finds them
   * without that guess. */
  count += append_if_missing(environment, "LSAN_OPTIONS", "intercept_tls_get_addr=0", edits + count);
  if (!*heap_library) return count;
  count += append_if_missing(environment, "LD_PRELOAD", heap_library, edits + count);
  /* GCC's AddressSanitizer must be told to start behind a preloaded library. */
  return count + append_if_missing(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", edits + count);
}
