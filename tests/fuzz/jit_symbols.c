/* Fuzzes the readers of perf maps and jitdump files. */
#include "exec/parent/generated/symbols.h"
#include "fuzz/fuzz.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  enum { ADDRESS = 0x1010 };
  te_jit_symbol symbol = {0};
  if (size == 0) return 0;
  FILE *in = fuzz_input(data, size);
  te_find_in_perf_map(in, ADDRESS, &symbol);
  te_find_in_jitdump(in, ADDRESS, &symbol);
  if (strlen(symbol.name) >= sizeof symbol.name || strlen(te_jit_line(&symbol, ADDRESS).file) > size) abort();
  free(symbol.lines);
  fclose(in);
  return 0;
}
