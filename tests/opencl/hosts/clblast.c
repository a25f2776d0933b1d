/* A few routines of CLBlast, at ragged sizes, on small integers so that every sum is exact. */
#include "host.h"
#include <clblast_c.h>

enum { M = 19, N = 23, K = 37 };

int main(void) {
  float a[M * K], b[K * N], found[M * N];
  for (int i = 0; i < M * K; i++) a[i] = (float)(i * 7 % 11 - 5);
  for (int i = 0; i < K * N; i++) b[i] = (float)(i * 5 % 13 - 6);
  open_device();
  cl_mem left = buffer_of(sizeof a, a), right = buffer_of(sizeof b, b),
         c = buffer_of(sizeof found, (float[M * N]){0});

  OK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, M, N, K, 1, left, 0, K,
                  right, 0, N, 0, c, 0, N, &queue, NULL));
  OK(CLBlastSaxpy(M * N, 2, left, 1, 1, c, 0, 1, &queue, NULL));
  OK(clEnqueueReadBuffer(queue, c, CL_TRUE, 0, sizeof found, found, 0, NULL, NULL));
  for (int at = 0; at < M * N; at++) {
    float sum = 2 * a[at + 1];
    for (int k = 0; k < K; k++) sum += a[at / N * K + k] * b[k * N + at % N];
    IS(found[at], sum);
  }

  float dot = 0;
  for (int i = 0; i < M * K; i++) dot += a[i] * b[i];
  OK(CLBlastSdot(M * K, c, 0, left, 0, 1, right, 0, 1, &queue, NULL));
  OK(clEnqueueReadBuffer(queue, c, CL_TRUE, 0, sizeof *found, found, 0, NULL, NULL));
  IS(found[0], dot);
  puts("correct");
  return 0;
}
