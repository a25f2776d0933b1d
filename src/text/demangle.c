/* C++ symbols as the source spells them. The C++ library is loaded only when such a symbol turns up. */
#include "text/demangle.h"
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

static char *demangle(const char *symbol) {
  void *library = strncmp(symbol, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
  void *address = library ? dlsym(library, "__cxa_demangle") : NULL;
  demangler *function;
  memcpy((void *)&function, (const void *)&address, sizeof function);
  return function ? function(symbol, NULL, NULL, NULL) : NULL;
}

/* The parameters are the last parentheses. Only qualifiers and "[clone ...]" can follow them. */
static void cut_parameters(char *name) {
  char *at = strrchr(name, ')');
  for (int32_t depth = 0; at && at > name; at--) {
    depth += (*at == ')') - (*at == '(');
    if (depth > 0) continue;
    *at = '\0';
    return;
  }
}

char *te_demangle_cxx(const char *symbol) {
  char *name = demangle(symbol);
  if (name) cut_parameters(name);
  return name;
}

static void cut_all(char *text, const char *part) {
  const size_t length = strlen(part);
  for (char *at = text; (at = strstr(at, part));) memmove(at, at + length, strlen(at + length) + 1);
}

/* Empties the brackets that lie within `kept` others. */
static void empty_brackets(char *text, const char pair[2], int32_t kept) {
  char *to = text;
  for (int32_t depth = 0; *text; text++) {
    depth -= *text == pair[1] && depth > 0;
    if (depth <= kept) *to++ = *text;
    depth += *text == pair[0];
  }
  *to = '\0';
}

char *te_kernel_title(const char *symbol) {
  enum { WIDTH = 80, DEEPEST = 4 };
  char *title = demangle(symbol);
  if (!title) return strdup(symbol);
  cut_all(title, "typeinfo name for ");
  cut_all(title, "(anonymous namespace)::");
  cut_all(title, "_V1::");
  empty_brackets(title, "()", 0);
  empty_brackets(title, "{}", 0);
  cut_all(title, "()");
  cut_all(title, "{}::operator const::");
  for (int32_t kept = DEEPEST; kept >= 0 && strlen(title) > WIDTH; kept--) empty_brackets(title, "<>", kept);
  return title;
}
