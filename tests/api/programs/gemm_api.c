/* The GEMM of gemm.tasm through the API. The JSON report goes to standard error. */
#include "gemm.h"
#include <tileemu/tileemu.h>

int main(void) {
  tileemu_machine *machine;
  if (!read_factors() || tileemu_create(NULL, &machine) != TILEEMU_OK) return 2;
  tileemu_ldtilecfg(machine, config);
  for (int32_t i = 0; i < 2; i++) {
    tileemu_tilezero(machine, 0);
    for (int32_t k = 0; k < 3; k++) {
      tileemu_tileloadd(machine, 1, &a[16 * i][32 * k], sizeof *a);
      tileemu_tileloadd(machine, 2, b[16 * k], sizeof *b);
      tileemu_multiply(machine, TILEEMU_OP_TDPBF16PS, 0, 1, 2);
    }
    tileemu_tilestored(machine, 0, c[16 * i], sizeof *c);
  }
  tileemu_tilerelease(machine);
  fputs(tileemu_report(machine, TILEEMU_REPORT_JSON), stderr);
  tileemu_destroy(machine);
  return !write_product();
}
