/* Moves tile rows to vector registers, as Diamond Rapids can, and computes with them. */
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  static const uint8_t config[64] = {[0] = 1, [16] = 64, [48] = 16};
  static int32_t tile[16][16];
  int32_t sums[16];
  float converted[16];
  for (int32_t i = 0; i < 256; i++) tile[i / 16][i % 16] = i;
  if (syscall(SYS_arch_prctl, 0x1023, 18) != 0) return 2;
  for (int32_t row = 0; row < 16; row++) {
    __asm__ volatile(
        "ldtilecfg %2\n tileloadd (%3,%4), %%tmm0\n"
        ".byte 0x62, 0x72, 0x7D, 0x48, 0x4A, 0xE8\n"       /* tilemovrow zmm13, tmm0, eax */
        ".byte 0x62, 0xE3, 0x7D, 0x48, 0x07, 0xE0, 0x03\n" /* tilemovrow zmm20, tmm0, 3 */
        ".byte 0x62, 0xF2, 0x7E, 0x48, 0x4A, 0xC8\n"       /* tcvtrowd2ps zmm1, tmm0, eax */
        "vpaddd %%zmm13, %%zmm20, %%zmm2\n vmovdqu32 %%zmm2, %0\n vmovups %%zmm1, %1\n vzeroupper"
        : "=m"(sums), "=m"(converted)
        : "m"(config), "r"(tile), "r"(INT64_C(64)), "a"(row)
        : "xmm1", "xmm2", "xmm13", "memory");
    for (int32_t i = 0; i < 16; i++) {
      if (sums[i] == tile[row][i] + tile[3][i] && converted[i] == (float)tile[row][i]) continue;
      printf("row %d, lane %d: %d and %g\n", row, i, sums[i], converted[i]);
      return 1;
    }
  }
  return 0;
}
