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

size_t te_edit_if_missing(char *const *environment, te_variable_edit edit, te_variable_edit *edits) {
  const char *list = te_environment_get(environment, edit.name);
  if (list && strstr(list, edit.value)) return 0;
  *edits = edit;
  return 1;
}

bool te_environment_loads_runtime(char *const *environment) {
  const char *list = te_environment_get(environment, "LD_AUDIT");
  return list && strstr(list, TE_RUNTIME_NAME);
}
