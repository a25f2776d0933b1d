/* The execve that starts the loader in a program's place, and how the loader reads it. */
#include "exec/shared/invocation.h"
#include "exec/shared/text.h"

/* It holds "FILE:SESSION NAME". */
#define LOAD "TILEEMU_LOAD="
#define LIBRARY_PATH "LD_LIBRARY_PATH="

enum { DISGUISE = 0x40, OWN_VARIABLES = 3, LISTS = 2, DESCRIPTOR_DIGITS = 12 };

static bool acts_on_linker(char first, const char *rest) {
  return (first == 'L' && te_starts_with(rest, "D_")) ||
         (first == 'G' && te_starts_with(rest, "LIBC_TUNABLES="));
}

/* A variable that the heap library needs an item in. GCC's AddressSanitizer must be told to start behind it.
 */
typedef struct list {
  const char *name, *item;
} list;

static list list_at(const te_loader *loader, uint32_t index) {
  return index ? (list){"ASAN_OPTIONS=", "verify_asan_link_order=0"}
               : (list){"LD_PRELOAD=", loader->heap_library};
}

size_t te_count_words(char *const *words) {
  size_t count = 0;
  while (words && words[count]) count++;
  return count;
}

/* With the two NULLs, and the name of a script or an empty first argument. */
static size_t pointer_count(const te_runnable *program, const te_invocation *wanted) {
  return program->word_count + te_count_words(wanted->arguments) + te_count_words(wanted->environment) +
         OWN_VARIABLES + LISTS + 3;
}

size_t te_invocation_size(const te_loader *loader, const te_runnable *program, const te_invocation *wanted) {
  size_t size = pointer_count(program, wanted) * sizeof(char *) + sizeof LOAD + DESCRIPTOR_DIGITS +
                strlen(loader->session) + strlen(wanted->name);
  if (loader->library_path) size += sizeof LIBRARY_PATH + strlen(loader->library_path);
  for (char *const *entry = wanted->environment; entry && *entry; entry++) size += strlen(*entry) + 1;
  for (uint32_t i = 0; i < LISTS; i++)
    size += strlen(list_at(loader, i).name) + strlen(list_at(loader, i).item) + sizeof ":";
  return size;
}

static const char **put_arguments(const char **word, const te_runnable *program,
                                  const te_invocation *wanted) {
  const size_t count = te_count_words(wanted->arguments);
  for (uint32_t i = program->word_count; i-- > 0;) *word++ = program->words[i];
  *word++ = program->word_count ? wanted->name : count ? wanted->arguments[0] : "";
  for (size_t i = 1; i < count; i++) *word++ = wanted->arguments[i];
  *word++ = NULL;
  return word;
}

/* Puts the item at the end of the list or, unless it is wanted, takes it from there. Returns the next free
 * text. */
static char *edit_list(char **environment, size_t *count, list edited, bool wanted, char *text) {
  size_t index = 0;
  while (index < *count && !te_starts_with(environment[index], edited.name)) index++;
  const char *old = index < *count ? environment[index] : edited.name, *item = strstr(old, edited.item);
  if (wanted ? item != NULL : !item || item[strlen(edited.item)]) return text;
  char *end = wanted ? stpcpy(text, old) : stpncpy(text, old, (size_t)(item - old) - (item[-1] == ':'));
  if (wanted) end = stpcpy(stpcpy(end, old[strlen(edited.name)] ? ":" : ""), edited.item);
  *end = '\0';
  environment[index] = text;
  *count += index == *count;
  return end + 1;
}

te_invocation te_invoke_loader(const te_loader *loader, const te_runnable *program,
                               const te_invocation *wanted, void *room) {
  char *text = (char *)((char **)room + pointer_count(program, wanted));
  char **const environment = (char **)put_arguments(room, program, wanted), **word = environment;
  size_t count = te_count_words(wanted->environment);
  for (size_t i = 0; i < count; i++) environment[i] = wanted->environment[i];
  for (uint32_t i = 0; *loader->heap_library && i < LISTS; i++)
    text = edit_list(environment, &count, list_at(loader, i), program->has_system_linker, text);
  for (const char *const edited = text; word < environment + count; word++) {
    if (!acts_on_linker(**word, *word + 1)) continue;
    if (*word < (char *)room || *word >= edited) { /* the program's own text is left as it is */
      const char *own = *word;
      text = stpcpy(*word = text, own) + 1;
    }
    **word ^= DISGUISE;
  }
  *word++ = text;
  text = te_put_digits(stpcpy(text, LOAD), (uint32_t)program->file, 10);
  text = stpcpy(stpcpy(stpcpy(stpcpy(text, ":"), loader->session), " "), wanted->name) + 1;
  if (loader->library_path) stpcpy(stpcpy(*word++ = text, LIBRARY_PATH), loader->library_path);
  *word++ = "LD_BIND_NOW=1"; /* lazy binding would use the program's thread pointer */
  *word = NULL;
  return (te_invocation){loader->path, room, environment};
}

/* Its index, or the count if there is none. */
static size_t find_load(char *const *environment) {
  const size_t count = te_count_words(environment);
  for (size_t back = 1; back <= OWN_VARIABLES && back <= count; back++)
    if (te_starts_with(environment[count - back], LOAD) && strchr(environment[count - back], ' '))
      return count - back;
  return count;
}

bool te_invokes_loader(char *const *environment) {
  return environment && environment[find_load(environment)];
}

char *te_accept_invocation(char **environment, te_loader *loader, int32_t *file, const char **name) {
  char **own = environment + find_load(environment), *load = *own;
  if (!load) return NULL;
  for (char **entry = environment; entry < own; entry++)
    if (**entry && acts_on_linker((char)(**entry ^ DISGUISE), *entry + 1)) **entry ^= DISGUISE;
  char *space = strchr(load, ' ');
  *space = '\0';
  *name = space + 1;
  loader->session = load + strlen(LOAD);
  *file = (int32_t)te_read_field(&loader->session);
  loader->library_path =
      own[1] && te_starts_with(own[1], LIBRARY_PATH) ? own[1] + strlen(LIBRARY_PATH) : NULL;
  *own = NULL;
  return load;
}
