/* Parses a command line with getopt_long, and prints its help, from one table. */
#include "command/options.h"
#include "base/output.h"
#include "command/process.h"
#include "num/backend.h"
#include <getopt.h>
#include <string.h>

enum { MOST_OPTIONS = 64, FIRST_LONG_CODE = 256 };

static const te_option help_option = {"help", 'h', NULL, "show this help", NULL};

/* The command's own options come first, then the shared ones that it takes, then --help. */
typedef struct table {
  const te_option *options[MOST_OPTIONS];
  te_option_group groups[MOST_OPTIONS]; /* 0 for the command's own */
  uint32_t count;
  struct option longs[MOST_OPTIONS + 1];
  char letters[2 * MOST_OPTIONS + 3];
} table;

static void add(table *t, const te_option *option, te_option_group group) {
  if (t->count == MOST_OPTIONS) __builtin_trap();
  t->longs[t->count] = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                       FIRST_LONG_CODE + (int)t->count};
  t->groups[t->count] = group;
  t->options[t->count++] = option;
  char *end = t->letters + strlen(t->letters);
  end[0] = option->letter;
  if (option->letter && option->value) end[1] = ':';
}

static void build_table(const te_command_line *line, table *t) {
  /* + stops at the first operand, and : tells a missing value from an unknown option. */
  *t = line->max_operands < 0 ? (table){.letters = "+:"} : (table){.letters = ":"};
  for (const te_option *option = line->options; option && option->name; option++) add(t, option, 0);
  for (const te_shared_option *shared = te_shared_options; shared->option.name; shared++)
    if (line->groups & shared->group) add(t, &shared->option, shared->group);
  add(t, &help_option, 0);
}

bool te_value_follows(const te_command_line *line, const char *argument) {
  table t;
  bool follows = false;
  if (strncmp(argument, "--", 2) != 0) return false;
  build_table(line, &t);
  const char *name = argument + 2;
  const size_t length = strlen(name);
  for (uint32_t i = 0; i < t.count; i++) {
    if (strcmp(t.options[i]->name, name) == 0) return t.options[i]->value;
    if (strncmp(t.options[i]->name, name, length) == 0) follows |= t.options[i]->value != NULL;
  }
  return follows;
}

static void print_help(const te_command_line *line, const table *t) {
  printf("Usage: tileemu %s %s\n\n%s\n\nOptions:\n", line->name, line->usage, line->about);
  for (uint32_t i = 0; i < t->count; i++) {
    const te_option *option = t->options[i];
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
    printf("%*s%s", width < 28 ? 30 - width : 2, "", option->help);
    puts(line->groups & TE_OPTIONS_ALL_NUMERICS && strcmp(option->name, "numerics") == 0 ? "; or all" : "");
  }
  const size_t length = strlen(line->examples);
  printf("\nExamples:\n%s%s", line->examples, length && line->examples[length - 1] == '\n' ? "" : "\n");
}

te_exit te_wrong_call(const te_command_line *line, const te_error *error) {
  fprintf(stderr, "tileemu %s: ", line->name);
  te_complain(error);
  fprintf(stderr, "Usage: tileemu %s %s\nTry 'tileemu %s --help'.\n", line->name, line->usage, line->name);
  return TE_EXIT_USAGE;
}

static uint32_t index_of(const table *t, int code) {
  if (code >= FIRST_LONG_CODE) return (uint32_t)code - FIRST_LONG_CODE;
  uint32_t index = 0;
  while (index < t->count && (code == 0 || t->options[index]->letter != code)) index++;
  return index;
}

static bool complain_of_option(const table *t, int code, const char *argument, te_error *error) {
  const uint32_t index = index_of(t, optopt);
  if (index < t->count)
    return TE_FAIL(error, code == ':' ? "--%s needs a value" : "--%s takes no value",
                   t->options[index]->name);
  return TE_FAIL(error, "unknown option '%s'", argument);
}

static bool check_whole(const te_command_line *line, const te_options *options, te_error *error) {
  if (options->all_numerics && !(line->groups & TE_OPTIONS_ALL_NUMERICS))
    return TE_FAIL(error, "--numerics all is only for run");
  if (options->operand_count < line->min_operands) return TE_FAIL(error, "an argument is missing");
  return line->max_operands < 0 || options->operand_count <= line->max_operands ||
         TE_FAIL(error, "unexpected argument '%s'", options->operands[line->max_operands]);
}

/* Every operand may be a file that is read: exec cannot tell what a program does with its arguments. */
static bool claim_files(const te_options *options, te_error *error) {
  for (int i = 0; i < options->operand_count; i++) te_claim_input(options->operands[i], NULL);
  if (options->json) te_claim_output(options->json, NULL);
  if (options->record) te_claim_output(options->record, NULL);
  if (options->profile_out) te_claim_unshared_output(options->profile_out);
  return te_claims_agree(error);
}

/* getopt stays at a word of several letters until it has read the last, and may have passed operands on its
 * way. */
static const char *word_just_read(char **argv, int before) {
  const char *passed = argv[optind - 1];
  return optind > before && passed[0] == '-' && passed[1] ? passed : argv[optind];
}

static te_parsed parse(const te_command_line *line, int argc, char **argv, void *context, te_options *options,
                       te_error *error) {
  table t;
  build_table(line, &t);
  opterr = 0;
  for (int code, before = optind; (code = getopt_long(argc, argv, t.letters, t.longs, NULL)) != -1;
       before = optind) {
    if ((code == '?' || code == ':') && !complain_of_option(&t, code, word_just_read(argv, before), error))
      return TE_PARSED_WRONG;
    const uint32_t index = index_of(&t, code);
    const te_option *option = index < t.count ? t.options[index] : &help_option;
    if (option == &help_option) {
      print_help(line, &t);
      return TE_PARSED_HELP;
    }
    const char *value = option->value ? optarg : NULL;
    if (line->set_run_option && t.groups[index] & TE_OPTIONS_OF_RUN) {
      if (!line->set_run_option(context, option->name, value, error)) return TE_PARSED_WRONG;
      continue;
    }
    if (option->set(t.groups[index] ? options : context, value, error)) continue;
    te_error_prefix(error, "--%s: ", option->name);
    return TE_PARSED_WRONG;
  }
  options->operand_count = argc - optind;
  options->operands = argv + optind;
  return check_whole(line, options, error) && claim_files(options, error) ? TE_PARSED_RUN : TE_PARSED_WRONG;
}

te_parsed te_parse_options(const te_command_line *line, int argc, char **argv, void *context,
                           te_options *options) {
  *options = (te_options){.limits = TE_DEFAULT_LIMITS};
  te_error error;
  te_claims_start();
  const te_parsed parsed = parse(line, argc, argv, context, options, &error);
  if (parsed == TE_PARSED_WRONG) te_wrong_call(line, &error);
  tileemu_backend *backend = &options->overrides.settings.backend;
  if (*backend == TILEEMU_BACKEND_AUTO) *backend = te_backend_best();
  return parsed;
}
