/* tileemu [CHIP] [options] -- PROGRAM: turns a command line of Intel SDE into one of `exec`. */
#include "base/list.h"
#include "cli/commands.h"
#include "cli/exec.h"
#include "command/process.h"
#include "config.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef enum meaning { ALWAYS_SO, SET_VARIABLE, MIX, MIX_FILE, SHOW_VERSION, SHOW_HELP } meaning;

static const struct knob {
  const char *name, *values;
  int value_count;
  meaning meaning;
  const char *help;
} knobs[] = {
    {"env", "NAME VALUE", 2, SET_VARIABLE, "--env NAME=VALUE"},
    {"mix", "", 0, MIX, "--mix sde-mix-out.txt, which counts tile instructions only"},
    {"omix", "FILE", 1, MIX_FILE, "--mix FILE"},
    {"ptr-check", "", 0, ALWAYS_SO, "always so: a tile access to a bad address is explained"},
    {"null-check", "", 0, ALWAYS_SO, "the same"},
    {"ptr-raise", "", 0, ALWAYS_SO, "always so: the program then gets the signal"},
    {"chip-check-exe-only", "", 0, ALWAYS_SO, "always so: a library may use whatever the host runs"},
    {"follow-subprocess", "", 0, ALWAYS_SO, "always so: every descendant is emulated"},
    {"follow-child", "", 0, ALWAYS_SO, "the same"},
    {"version", "", 0, SHOW_VERSION, "print tileemu's version"},
    {"help", "", 0, SHOW_HELP, "show this help"},
};

enum { KNOB_COUNT = sizeof knobs / sizeof *knobs };

typedef struct translation {
  TE_LIST(char *) words; /* exec's options, each allocated */
  uint32_t target;
  const char *mix;
  bool answered; /* it asked only for help or the version */
} translation;

/* Ids are in the order in which targets were added, so it is the one with the most. */
static uint32_t newest_chip(void) {
  const te_target *newest = &te_targets[TE_DEFAULT_AMX_TARGET];
  for (const te_target *target = te_targets; target < te_targets + TE_TARGET_COUNT; target++)
    if (!(newest->features & ~target->features)) newest = target;
  return newest->id;
}

static void print_help(void) {
  fputs("Usage: tileemu [CHIP] [options] -- PROGRAM [ARGUMENTS]\n\n"
        "Runs a program as Intel SDE is asked to. It means `tileemu exec --target CHIP --avx512 all`, and "
        "takes\n"
        "the options of `tileemu exec --help` too.\n\nChips:\n",
        stdout);
  for (uint32_t target = 0; target < TE_TARGET_COUNT; target++)
    if (te_is_target_of(TE_FAMILY_AMX, target))
      printf("  -%-24s%s\n", te_targets[target].name, te_targets[target].title);
  printf("  -%-24s%s, as when no chip is named\n\nOptions:\n", "future", te_targets[newest_chip()].title);
  for (const struct knob *knob = knobs; knob < knobs + KNOB_COUNT; knob++)
    printf("  -%s %-*s%s\n", knob->name, 23 - (int)strlen(knob->name), knob->values, knob->help);
}

__attribute__((format(printf, 3, 4))) static bool add_word(translation *t, te_error *error,
                                                           const char *format, ...) {
  char *word;
  va_list values;
  va_start(values, format);
  const bool made = vasprintf(&word, format, values) >= 0;
  va_end(values);
  if (made && TE_LIST_ADD(t->words, word)) return true;
  if (made) free(word);
  return TE_FAIL(error, "out of memory");
}

/* SDE takes an underscore for a dash. */
static const struct knob *find_knob(const char *name) {
  for (const struct knob *knob = knobs; knob < knobs + KNOB_COUNT; knob++)
    for (size_t i = 0; knob->name[i] == (name[i] == '_' ? '-' : name[i]); i++)
      if (!name[i]) return knob;
  return NULL;
}

static bool apply_knob(translation *t, const struct knob *knob, char **values, te_error *error) {
  switch (knob->meaning) {
  case SET_VARIABLE:
    if (!*values[0] || strchr(values[0], '='))
      return TE_FAIL(error, "-env needs NAME VALUE, not '%s'", values[0]);
    return add_word(t, error, "--env=%s=%s", values[0], values[1]);
  case MIX:
    if (!t->mix) t->mix = "sde-mix-out.txt";
    return true;
  case MIX_FILE:
    t->mix = values[0];
    return true;
  case SHOW_VERSION:
    puts(PACKAGE_STRING);
    return t->answered = true;
  case SHOW_HELP:
    print_help();
    return t->answered = true;
  case ALWAYS_SO:
    break;
  }
  return true;
}

static bool is_word(const char *argument, const char *word) {
  return argument && strcmp(argument, word) == 0;
}

/* These two move `*at` past what they take. A switch of SDE may be followed by 1 for on, or 0 for off. */
static bool take_knob(translation *t, char ***at, te_error *error) {
  const char *given = *(*at)++;
  const struct knob *knob = find_knob(given + 1);
  char **values = *at;
  if (!knob)
    return TE_FAIL(error, "'%s' is not one of the chips and options of Intel SDE that tileemu has", given);
  for (int i = 0; i < knob->value_count; i++, ++*at)
    if (!**at || is_word(**at, "--")) return TE_FAIL(error, "%s needs %s", given, knob->values);
  if (knob->value_count == 0 && is_word(**at, "0")) return TE_FAIL(error, "'%s 0' is not supported", given);
  if (knob->value_count == 0 && is_word(**at, "1")) ++*at;
  return apply_knob(t, knob, values, error);
}

static bool take_option(translation *t, char ***at, te_error *error) {
  const char *given = **at, *name = given + 1;
  uint32_t target = newest_chip();
  if (is_word(name, "future") || (te_name_find(&te_target_names, name, strlen(name), &target) &&
                                  te_is_target_of(TE_FAMILY_AMX, target))) {
    ++*at;
    t->target = target;
    return true;
  }
  if (*name != '-' && !is_word(name, "q") && !is_word(name, "h")) return take_knob(t, at, error);
  ++*at;
  if (!add_word(t, error, "%s", given)) return false;
  if (!te_value_follows(&te_exec_command_line, given)) return true;
  return **at ? add_word(t, error, "%s", *(*at)++) : TE_FAIL(error, "%s needs a value", given);
}

/* SDE's program follows the two dashes. A word before them, such as a value for a switch, must not be run in
 * its place. */
static bool check_rest(char **rest, te_error *error) {
  if (is_word(*rest, "--")) return true;
  for (char **at = rest; *at; at++)
    if (is_word(*at, "--"))
      return TE_FAIL(error, "'%s' stands before --, but is no option nor the value of one", *rest);
  return true;
}

/* What the form implies comes first, so that tileemu's own options override it. */
static int run_exec(translation *t, char **rest, int rest_count) {
  char target[32];
  char **words = calloc(t->words.count + (size_t)rest_count + 6, sizeof *words);
  int count = 0;
  if (!words) return te_complain(&(te_error){"tileemu: out of memory"});
  snprintf(target, sizeof target, "--target=%s", te_targets[t->target].name);
  words[count++] = "exec";
  words[count++] = target;
  words[count++] = "--avx512=all";
  if (t->mix) {
    words[count++] = "--mix";
    words[count++] = (char *)t->mix;
  }
  for (uint64_t i = 0; i < t->words.count; i++) words[count++] = t->words.items[i];
  while (*rest) words[count++] = *rest++;
  const int status = te_command_exec(count, words);
  free(words);
  return status;
}

int te_command_sde(int argc, char **argv) {
  translation t = {.target = newest_chip()};
  te_error error;
  char **at = argv + 1;
  bool understood = true;
  int status = TE_EXIT_OK;
  while (understood && !t.answered && *at && **at == '-' && !is_word(*at, "--"))
    understood = take_option(&t, &at, &error);
  if (!understood || (!t.answered && !check_rest(at, &error))) {
    te_error_prefix(&error, "tileemu: ");
    status = te_complain(&error);
    fputs("Try 'tileemu -help'.\n", stderr);
  } else if (!t.answered) {
    status = run_exec(&t, at, (int)(argv + argc - at));
  }
  for (uint64_t i = 0; i < t.words.count; i++) free(t.words.items[i]);
  free(t.words.items);
  return status;
}
