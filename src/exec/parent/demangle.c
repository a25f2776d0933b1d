/* C++ symbols as the source spells them. The C++ library is loaded only when such a symbol turns up. */
#include "exec/parent/demangle.h"
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

static demangler *find_demangler(void) {
  static bool searched;
  static demangler *found;
  if (!searched) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    void *address = library ? dlsym(library, "__cxa_demangle") : NULL;
    memcpy((void *)&found, (const void *)&address, sizeof found);
    searched = true;
  }
  return found;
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
  demangler *demangle = strncmp(symbol, "_Z", 2) == 0 ? find_demangler() : NULL;
  char *name = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
  if (name) cut_parameters(name);
  return name;
}
