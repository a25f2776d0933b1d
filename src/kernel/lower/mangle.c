/* Reads the part of the Itanium C++ ABI's mangling that OpenCL's overloads use. */
#include "kernel/lower/mangle.h"
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMETERS = 32 };

typedef struct reader {
  const char *at;
  uint64_t
      substitutions; /* a bit for each type that `S_`, `S0_` and so on stand for: whether it is unsigned */
  uint32_t substitution_count;
} reader;

/* Skips a length and that many characters. Returns how many there really were. */
static size_t skip_name(reader *in) {
  char *end = NULL;
  const size_t length = strtoul(in->at, &end, 10), present = strnlen(end, length);
  in->at = end + present;
  return present;
}

static void skip_past_underscore(reader *in) {
  in->at += strcspn(in->at, "_");
  in->at += *in->at != 0;
}

/* Skips a pointer, a vector or a run of qualifiers. False if the next thing is none of them. */
static bool skip_wrapper(reader *in) {
  const char *start = in->at;
  if (*in->at == 'P') {
    in->at++;
  } else if (strncmp(in->at, "Dv", 2) == 0) {
    skip_past_underscore(in);
  } else {
    if (*in->at == 'U') {
      in->at++;
      skip_name(in);
    }
    in->at += strspn(in->at, "rVK");
  }
  return in->at != start;
}

static bool read_type(reader *in) {
  uint32_t new_types = 0;
  bool is_unsigned = false;
  while (skip_wrapper(in)) new_types++;
  if (*in->at == 'S') {
    const uint64_t index = in->at[1] == '_' ? 0 : strtoul(in->at + 1, NULL, 36) + 1;
    is_unsigned = index < 64 && (in->substitutions >> index & 1);
    skip_past_underscore(in);
  } else if (isdigit((unsigned char)*in->at)) {
    skip_name(in);
    new_types++;
  } else if (*in->at) {
    is_unsigned = strchr("htjm", *in->at) != NULL;
    in->at += in->at[0] == 'D' && in->at[1] ? 2 : 1;
  }
  for (; new_types > 0 && in->substitution_count < 64; new_types--)
    in->substitutions |= (uint64_t)is_unsigned << in->substitution_count++;
  return is_unsigned;
}

/* A vector of three takes the room of four. */
static uint32_t element_bytes(reader in) {
  static const char *const letters[] = {"ach", "stD", "ijf",
                                        "lmd"}; /* by the logarithm of the size; half is Dh */
  uint32_t components = 1;
  do
    if (strncmp(in.at, "Dv", 2) == 0) components = (uint32_t)strtoul(in.at + 2, NULL, 10);
  while (skip_wrapper(&in));
  for (uint32_t i = 0; *in.at && components <= 16 && i < sizeof letters / sizeof *letters; i++)
    if (strchr(letters[i], *in.at)) return (components == 3 ? 4 : components) << i;
  return 0;
}

te_signature te_demangle_builtin(const char *symbol) {
  te_signature signature = {0};
  if (strncmp(symbol, "_Z", 2) != 0 || !isdigit((unsigned char)symbol[2])) {
    snprintf(signature.name, sizeof signature.name, "%s", symbol);
    return signature;
  }
  reader in = {.at = symbol + 2};
  const size_t length = skip_name(&in);
  snprintf(signature.name, sizeof signature.name, "%.*s", (int)length, in.at - length);
  signature.element_bytes = element_bytes(in);
  for (uint32_t i = 0; *in.at && i < MAX_PARAMETERS; i++)
    signature.unsigned_mask |= (uint32_t)read_type(&in) << i;
  return signature;
}
