/* The options that commands share. */
#include "text/options.h"
#include "base/output.h"
#include "num/backend.h"
#include <stdlib.h>
#include <string.h>

/* The parser recurses, and the stack is finite. */
enum { DEEPEST_NESTING = 2000 };

enum { MOST_THREADS = 1024 };

bool te_parse_name(const te_vocabulary *vocabulary, const char *text, uint32_t *value, te_error *error) {
  return te_name_read(vocabulary, text, strlen(text), value, error);
}

bool te_parse_count(const char *text, uint64_t *count, te_error *error) {
  const size_t digits = strspn(text, "0123456789");
  const char *suffixes = "kmg", *suffix = text[digits] ? strchr(suffixes, text[digits] | 0x20) : NULL;
  if (digits == 0 || text[digits + (suffix != NULL)])
    return TE_FAIL(error, "'%s' is not a whole number", text);
  const uint32_t shift = suffix ? 10 * (uint32_t)(suffix - suffixes + 1) : 0;
  const uint64_t value = strtoull(text, NULL, 10);
  if (value > (uint64_t)INT64_MAX >> shift) return TE_FAIL(error, "%s is too large", text);
  *count = value << shift;
  return true;
}

static te_options *options_of(void *context) {
  return context;
}

static bool set_target(void *context, const char *value, te_error *error) {
  te_overrides *overrides = &options_of(context)->overrides;
  uint32_t target;
  if (!te_parse_name(&te_target_names, value, &target, error)) return false;
  overrides->settings.target = (tileemu_target)target;
  overrides->has_target = true;
  return true;
}

static bool set_backend(void *context, const char *value, te_error *error) {
  uint32_t backend;
  if (!te_parse_name(&te_backend_names, value, &backend, error)) return false;
  options_of(context)->overrides.settings.backend = (tileemu_backend)backend;
  return te_backend_available((tileemu_backend)backend) ||
         TE_FAIL(error, "this CPU cannot run the %s backend; its best is %s", value,
                 te_backend_names.name(te_backend_best()));
}

static bool set_numerics(void *context, const char *value, te_error *error) {
  te_options *options = context;
  uint32_t numerics = TILEEMU_NUMERICS_DEFAULT;
  options->all_numerics = te_name_equals(value, strlen(value), "all");
  if (!options->all_numerics && !te_parse_name(&te_numerics_names, value, &numerics, error)) return false;
  options->overrides.settings.numerics = (tileemu_numerics)numerics;
  return true;
}

static bool set_rules(void *context, const char *value, te_error *error) {
  te_overrides *overrides = &options_of(context)->overrides;
  uint32_t rules;
  if (!te_parse_name(&te_rules_names, value, &rules, error)) return false;
  overrides->settings.rules = (tileemu_rules)rules;
  overrides->has_rules = true;
  return true;
}

static bool set_json(void *context, const char *value, te_error *error) {
  options_of(context)->json = value;
  return *value || TE_FAIL(error, "the path is empty");
}

static bool set_record(void *context, const char *value, te_error *error) {
  options_of(context)->record = value;
  return *value || TE_FAIL(error, "the path is empty");
}

static bool set_profile_out(void *context, const char *value, te_error *error) {
  options_of(context)->profile = true;
  options_of(context)->profile_out = value;
  return *value || TE_FAIL(error, "the path is empty");
}

TE_FLAG_SETTER(set_profile, te_options, profile)
TE_FLAG_SETTER(set_check, te_options, check)

static bool disable_codes(void *context, const char *value, te_error *error) {
  return te_suppress_codes(&options_of(context)->suppressions, value, error);
}

static bool suppress_place(void *context, const char *value, te_error *error) {
  return te_suppress_place(&options_of(context)->suppressions, value, error);
}

static bool read_suppressions(void *context, const char *value, te_error *error) {
  te_claim_input(value, NULL);
  return te_suppress_from_file(&options_of(context)->suppressions, value, error);
}

TE_FLAG_SETTER(set_quiet, te_options, quiet)

static bool set_max_memory(void *context, const char *value, te_error *error) {
  return te_parse_count(value, &options_of(context)->limits.memory, error);
}

static bool set_max_nesting(void *context, const char *value, te_error *error) {
  uint64_t *nesting = &options_of(context)->limits.nesting;
  return te_parse_count(value, nesting, error) &&
         (*nesting <= DEEPEST_NESTING || TE_FAIL(error, "it can be at most %d", DEEPEST_NESTING));
}

static bool set_max_statements(void *context, const char *value, te_error *error) {
  return te_parse_count(value, &options_of(context)->limits.statements, error);
}

static bool set_max_line(void *context, const char *value, te_error *error) {
  return te_parse_count(value, &options_of(context)->limits.line, error);
}

static bool set_lanes(void *context, const char *value, te_error *error) {
  options_of(context)->lanes = strcmp(value, "16") == 0 ? 16 : strcmp(value, "32") == 0 ? 32 : 0;
  return options_of(context)->lanes || TE_FAIL(error, "a sub-group has 16 or 32 lanes, not '%s'", value);
}

static bool set_threads(void *context, const char *value, te_error *error) {
  uint64_t count;
  if (!te_parse_count(value, &count, error)) return false;
  options_of(context)->threads = (uint32_t)count;
  return (count > 0 && count <= MOST_THREADS) || TE_FAIL(error, "it can be 1 to %d", MOST_THREADS);
}

const te_shared_option te_shared_options[] = {
    {TE_OPTIONS_TARGET, {"target", 0, "NAME", te_target_list, set_target}},
    {TE_OPTIONS_NUMERICS,
     {"numerics", 0, "NAME", "silicon or llvm for AMX; exact, chain, stage or wide for DPAS", set_numerics}},
    {TE_OPTIONS_RULES, {"rules", 0, "NAME", "the legal 2D block shapes: uarch, mlir or hw", set_rules}},
    {TE_OPTIONS_BACKEND,
     {"backend", 0, "NAME", "the host code path: auto, reference, avx2, avx512 or neon", set_backend}},
    {TE_OPTIONS_KERNELS,
     {"lanes", 0, "16|32", "the sub-group size of kernels that require none (16)", set_lanes}},
    {TE_OPTIONS_KERNELS, {"threads", 0, "N", "host threads that run work-groups (all cores)", set_threads}},
    {TE_OPTIONS_JSON, {"json", 0, "FILE", "write the report as JSON; - is standard output", set_json}},
    {TE_OPTIONS_RECORD, {"record", 0, "OUT.bin", "write a trace that run and debug can replay", set_record}},
    {TE_OPTIONS_CHECK,
     {"check", 0, NULL, "look for likely mistakes; a finding makes the exit status 1", set_check}},
    {TE_OPTIONS_CHECK | TE_OPTIONS_SUPPRESS,
     {"disable", 0, "CODE,...", "leave out the findings with these codes", disable_codes}},
    {TE_OPTIONS_CHECK | TE_OPTIONS_SUPPRESS,
     {"suppress", 0, "RULE", "leave out those at [CODE:]FILE[:LINE] or [CODE:]FUNCTION", suppress_place}},
    {TE_OPTIONS_CHECK | TE_OPTIONS_SUPPRESS,
     {"suppressions", 0, "FILE", "read such rules from a file, one on each line", read_suppressions}},
    {TE_OPTIONS_PROFILE,
     {"profile", 0, NULL, "estimate the cycles on the chip by function and line, with advice", set_profile}},
    {TE_OPTIONS_PROFILE_OUT,
     {"profile-out", 0, "FILE", "the same, and write the profile in Callgrind's format", set_profile_out}},
    {TE_OPTIONS_QUIET, {"quiet", 'q', NULL, "leave out the summary", set_quiet}},
    {TE_OPTIONS_LIMITS, {"max-memory", 0, "BYTES", "the limit on a trace's memory (8G)", set_max_memory}},
    {TE_OPTIONS_LIMITS,
     {"max-nesting", 0, "N", "the limit on nested loops and parentheses (64)", set_max_nesting}},
    {TE_OPTIONS_LIMITS,
     {"max-statements", 0, "N", "the limit on what loops expand to (4000000000)", set_max_statements}},
    {TE_OPTIONS_LIMITS, {"max-line", 0, "BYTES", "the limit on a line of text (16M)", set_max_line}},
    {0},
};

bool te_set_run_option(te_options *options, const char *name, const char *value, te_error *error) {
  const te_shared_option *shared = te_shared_options;
  while (shared->option.name && strcmp(shared->option.name, name) != 0) shared++;
  if (!(shared->group & TE_OPTIONS_OF_RUN)) return TE_FAIL(error, "--%s: a run has no such option", name);
  if (!value != !shared->option.value)
    return TE_FAIL(error, "--%s: it %s value", name, value ? "takes no" : "needs a");
  /* A list that is refused half-way must not leave its first findings silenced. */
  const te_options before = *options;
  if (shared->option.set(options, value, error)) return true;
  *options = before;
  te_error_prefix(error, "--%s: ", name);
  return false;
}
