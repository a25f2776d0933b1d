/* Fuzzes the assembler, and whatever it lets through. */
#include "fuzz/fuzz.h"
#include <strings.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  /* An input may not read this machine's files. The .npy reader has a target of its own. */
  for (size_t i = 0; i + 4 <= size; i++)
    if ((data[i] | 0x20) == 'f' && strncasecmp((const char *)data + i, "file", 4) == 0) return 0;
  if (size) fuzz_trace(data, size);
  return 0;
}
