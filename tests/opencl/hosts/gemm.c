/* gemm FILE KERNEL M N K ROWS COLUMNS: a GEMM of gemm.cl in bf16, whose sub-groups each make ROWS x COLUMNS
 * of C. It is checked against sums of integers, and its launch is timed. With SAVE_FACTORS set, A and B are
 * saved. */
#include "host.h"
#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

static int value(int seed, size_t index) {
  return (int)((index * 2654435761U + (size_t)seed) >> 7 & 15) - 8;
}

static cl_mem matrix(int seed, size_t count) {
  cl_mem buffer = buffer_of(2 * count, NULL);
  uint16_t *halves =
      clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 2 * count, 0, NULL, NULL, &status);
  OK(status);
  for (size_t i = 0; i < count; i++) {
    const float number = (float)value(seed, i);
    memcpy(&halves[i], (const char *)&number + 2, 2);
  }
  FILE *file = getenv("SAVE_FACTORS") ? fopen(seed == 1 ? "1.raw" : "2.raw", "wb") : NULL;
  if (file) IS(fwrite(halves, 2, count, file) == count && fclose(file) == 0, 1);
  OK(clEnqueueUnmapMemObject(queue, buffer, halves, 0, NULL, NULL));
  return buffer;
}

int main(int argc, char **argv) {
  size_t sizes[5];
  IS(argc, 8);
  for (int i = 0; i < 5; i++) sizes[i] = strtoul(argv[3 + i], NULL, 10);
  const size_t m = sizes[0], n = sizes[1], k = sizes[2];
  const size_t global[] = {(n + sizes[4] - 1) / sizes[4] * 16, (m + sizes[3] - 1) / sizes[3]},
               local[] = {16, 1};
  open_device();
  cl_kernel kernel = kernel_of(from_file(argv[1]), argv[2]);
  cl_mem c = buffer_of(4 * m * n, NULL);
  pass(kernel, 0, matrix(1, m * k));
  pass(kernel, 1, matrix(2, k * n));
  pass(kernel, 2, c);
  for (cl_uint i = 0; i < 3; i++) OK(clSetKernelArg(kernel, 3 + i, sizeof(int), &(int){(int)sizes[i]}));
  OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, 0, NULL,
                              NULL)); /* tileemu compiles it now */
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
  OK(clFinish(queue));
  clock_gettime(CLOCK_MONOTONIC, &end);
  const float *found =
      clEnqueueMapBuffer(queue, c, CL_TRUE, CL_MAP_READ, 0, 4 * m * n, 0, NULL, NULL, &status);
  OK(status);
  for (size_t at = 0; at < m * n; at += 1 + m * n / 10007) {
    int sum = 0;
    for (size_t i = 0; i < k; i++) sum += value(1, at / n * k + i) * value(2, i * n + at % n);
    IS(found[at], sum);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("correct in %.4f s, with %ld MiB\n",
         (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec),
         usage.ru_maxrss / 1024);
  return 0;
}
