/* Reads the option string of clBuildProgram. Only what is listed here reaches clang's command line. */
#include "kernel/source/opencl.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n\v\f\r"

/* Double quotes group anywhere in a word, and \" is a quote itself. Single quotes group only from the start
 * of a word, so that -DC='a' keeps its character constant. False if a quote stays open. */
static bool read_word(const char **text, char *word) {
  const char *at = *text;
  char quote = 0;
  for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
    if (*at == '\\' && at[1] == '"')
      *word++ = *++at;
    else if (*at == quote)
      quote = 0;
    else if (!quote && (*at == '"' || (*at == '\'' && at == *text)))
      quote = *at;
    else
      *word++ = *at;
  }
  *word = 0;
  *text = at;
  return !quote;
}

static bool split(const char *text, te_words *words, te_error *error) {
  char *word = malloc(strlen(text) + 1);
  bool closed = true, stored = word != NULL;
  while (closed && stored && *(text += strspn(text, BLANKS))) {
    closed = read_word(&text, word);
    stored = te_words_add(words, "", word);
  }
  free(word);
  if (!stored) return TE_FAIL(error, "build options: out of memory");
  return closed ||
         TE_FAIL(error, "build options: a quote in '%.200s' is not closed", words->items[words->count - 1]);
}

typedef enum treatment {
  PASS,
  PASS_WITH_VALUE, /* which is the rest of the word, or else the next */
  DROP,
  DROP_WITH_VALUE,
  DROP_WITH_NUMBER, /* if one follows */
  RELAX
} treatment;

/* A name that ends in * stands for all that start so. An option that only allows less exact arithmetic is
 * dropped, so that results do not depend on what the host's optimiser makes of it. */
static const struct known_option {
  const char *name;
  treatment treatment;
} known_options[] = {
    {"-D*", PASS_WITH_VALUE},
    {"-I*", PASS_WITH_VALUE},
    {"-U*", PASS_WITH_VALUE},
    {"-w", PASS},
    {"-Werror", PASS},
    {"-Wno-*", PASS},
    {"-cl-std=CL1.0", PASS},
    {"-cl-std=CL1.1", PASS},
    {"-cl-std=CL1.2", PASS},
    {"-cl-std=CL2.0", PASS},
    {"-cl-std=CL3.0", PASS},
    {"-cl-std=CLC++", PASS},
    {"-cl-std=CLC++1.0", PASS},
    {"-cl-std=CLC++2021", PASS},
    {"-cl-fp32-correctly-rounded-divide-sqrt", PASS},
    {"-cl-kernel-arg-info", PASS},
    {"-cl-single-precision-constant", PASS},
    {"-cl-uniform-work-group-size", PASS},
    {"-cl-fast-relaxed-math", RELAX},
    {"-cl-denorms-are-zero", DROP},
    {"-cl-finite-math-only", DROP},
    {"-cl-mad-enable", DROP},
    {"-cl-no-signed-zeros", DROP},
    {"-cl-no-subgroup-ifp", DROP},
    {"-cl-opt-disable", DROP},
    {"-cl-strict-aliasing", DROP},
    {"-cl-unsafe-math-optimizations", DROP},
    {"-g", DROP},
    /* The rest are Intel's. */
    {"-gline-tables-only", DROP},
    {"-O0", DROP},
    {"-O1", DROP},
    {"-O2", DROP},
    {"-O3", DROP},
    {"-cl-fp64-gen-emu", DROP},
    {"-cl-poison-unsupported-fp64-kernels", DROP},
    {"-cl-take-global-address", DROP},
    {"-cl-intel-*", DROP_WITH_NUMBER},
    {"-ze-*", DROP_WITH_NUMBER},
    {"-igc_opts", DROP_WITH_VALUE},
    {"-s", DROP_WITH_VALUE},
};

static const struct known_option *find_option(const char *word) {
  for (size_t i = 0; i < sizeof known_options / sizeof *known_options; i++) {
    const char *name = known_options[i].name;
    const size_t length = strcspn(name, "*");
    if (strncmp(word, name, length) == 0 && (name[length] || !word[length])) return &known_options[i];
  }
  return NULL;
}

/* Takes the word at `*index`, and its value. */
static bool translate(const te_words *words, size_t *index, te_words *options, te_error *error) {
  const char *word = words->items[(*index)++], *value = "";
  const char *next = *index < words->count ? words->items[*index] : "";
  const struct known_option *option = find_option(word);
  if (!option) return TE_FAIL(error, "build options: '%.200s' is not an option of OpenCL C", word);
  const treatment how = option->treatment;
  if (how == DROP_WITH_VALUE || (how == PASS_WITH_VALUE && !word[2])) {
    if (!*next) return TE_FAIL(error, "build options: %s needs a value", word);
    value = words->items[(*index)++];
  }
  if (how == DROP_WITH_NUMBER && isdigit((unsigned char)*next)) ++*index;
  if (how == RELAX) word = "-D__FAST_RELAXED_MATH__=1";
  return how == DROP || how == DROP_WITH_VALUE || how == DROP_WITH_NUMBER ||
         te_words_add(options, word, value) || TE_FAIL(error, "build options: out of memory");
}

bool te_parse_build_options(const char *text, te_words *options, te_error *error) {
  te_words words = {0};
  /* A later -cl-std replaces this one. */
  bool parsed = split("-cl-std=CL1.2", &words, error) && split(text ? text : "", &words, error);
  for (size_t i = 0; parsed && i < words.count;) parsed = translate(&words, &i, options, error);
  te_words_free(&words);
  return parsed && (te_words_add(options, "-I", ".") || TE_FAIL(error, "build options: out of memory"));
}
