// An ordinary GEMM, without Xe instructions, in the shape of gemm.cl's: a work-item computes 8 x 1 of C.
float widen(ushort bits) { return as_float((uint)bits << 16); }

kernel void sgemm(global const ushort *A, global const ushort *B, global float *C, int M, int N, int K) {
  const int column = get_global_id(0), row = get_global_id(1) * 8;
  float sum[8] = {0};
  for (int k = 0; k < K; k++) {
    const float b = widen(B[k * N + column]);
    for (int i = 0; i < 8; i++) sum[i] += widen(A[(row + i) * K + k]) * b;
  }
  for (int i = 0; i < 8; i++) C[(row + i) * N + column] = sum[i];
}
