/* What the libFuzzer targets share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "text/open.h"

/* Small enough that an input is quick, and large enough to reach every path. */
#define FUZZ_LIMITS ((te_limits){.memory = 4 << 20, .nesting = 64, .statements = 2000, .line = 1 << 16})

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

FILE *fuzz_input(const uint8_t *data, size_t size);

/* Takes any output and keeps none. */
FILE *fuzz_sink(void);

/* Does with a trace what run --check, asm and disasm do. It aborts if a readable trace cannot be written. */
void fuzz_trace(const uint8_t *data, size_t size);

#endif
