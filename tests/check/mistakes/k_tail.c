/* C = A * B with K = 20, in tiles of K = 32. B's tail is padded with zeros, so A's seems not to matter. */
#include "amx.h"

enum { M = 16, N = 16, K = 20, TILE_K = 32, ONE = 0x3F80, NOT_A_NUMBER = 0x7FC0 };

static uint16_t a[M][TILE_K], b[TILE_K / 2][N][2];
static float c[M][N];

static void pack(void) {
  a[3][25] = NOT_A_NUMBER; /* left in the scratch buffer by its last user */
  if (MENDED) memset(a, 0, sizeof a);
  for (int k = 0; k < K; k++) {
    for (int m = 0; m < M; m++) a[m][k] = ONE;
    for (int n = 0; n < N; n++) b[k / 2][n][k % 2] = ONE;
  }
}

int main(void) {
  if (!request_amx()) return 77;
  pack();
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  BARRIER(a);
  _tile_zero(0);
  _tile_loadd(1, a, sizeof a[0]);
  _tile_loadd(2, b, sizeof b[0]);
  _tile_dpbf16ps(0, 1, 2); /* finding: nan-times-zero */
  _tile_stored(0, c, sizeof c[0]);
  BARRIER(c);
  _tile_release();
  for (int m = 2; m < 5; m++) printf("c[%d][0] = %g\n", m, c[m][0]);
  return 0;
}
