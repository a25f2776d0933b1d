/* Prints a line for each fast backend of this host: its name, and its limits for bf16, int8 and f16. */
#include "bench/limit.h"
#include "text/names.h"
#include <stdio.h>

int main(void) {
  for (tileemu_backend backend = TE_BACKEND_COUNT - 1; backend > TILEEMU_BACKEND_REFERENCE; backend--)
    if (te_backend_available(backend))
      printf("%s %.1f %.1f %.1f\n", te_backend_names.name(backend), bench_limit(backend, TILEEMU_BF16),
             bench_limit(backend, TILEEMU_S8), bench_limit(backend, TILEEMU_F16));
  return 0;
}
