// C = A B for any M, N and K that make legal surfaces. A sub-group computes 8 x 16 of C, and the 2D block
// builtins take care of the edges. Launch with --global 16*ceil(N/16),ceil(M/8).
#define SUB_GROUP __attribute__((intel_reqd_sub_group_size(16), reqd_work_group_size(16, 1, 1)))

SUB_GROUP kernel void gemm_bf16(global const ushort *A, global const ushort *B, global float *C, int M, int N, int K) {
  const int column = get_group_id(0) * 16, row = get_group_id(1) * 8;
  float8 sum = 0;
  for (int k = 0; k < K; k += 16) {
    short8 a;
    int8 b;
    intel_sub_group_2d_block_read_16b_8r16x1c(A, K * 2, M, K * 2, (int2)(k, row), (ushort *)&a);
    intel_sub_group_2d_block_read_transform_16b_16r16x1c(B, N * 2, K, N * 2, (int2)(column, k), (uint *)&b);
    sum = intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, sum);
  }
  intel_sub_group_2d_block_write_32b_8r16x1c(C, N * 4, M, N * 4, (int2)(column, row), (uint *)&sum);
}

SUB_GROUP kernel void gemm_int8(global const uchar *A, global const char *B, global int *C, int M, int N, int K) {
  const int column = get_group_id(0) * 16, row = get_group_id(1) * 8;
  int8 sum = 0;
  for (int k = 0; k < K; k += 32) {
    ushort8 a;
    int8 b;
    intel_sub_group_2d_block_read_8b_8r32x1c(A, K, M, K, (int2)(k, row), (ushort *)&a);
    intel_sub_group_2d_block_read_transform_8b_32r16x1c(B, N, K, N, (int2)(column, k), (uint *)&b);
    sum = intel_sub_group_u8_i8_matrix_mad_k32(a, b, sum);
  }
  intel_sub_group_2d_block_write_32b_8r16x1c(C, N * 4, M, N * 4, (int2)(column, row), (uint *)&sum);
}

SUB_GROUP kernel void gemm_tf32(global const float *A, global const float *B, global float *C, int M, int N, int K) {
  const int column = get_group_id(0) * 16, row = get_group_id(1) * 8;
  float8 sum = 0;
  for (int k = 0; k < K; k += 8) {
    float4 a;
    float8 b;
    intel_sub_group_2d_block_read_32b_8r8x1c(A, K * 4, M, K * 4, (int2)(k, row), (uint *)&a);
    intel_sub_group_2d_block_read_32b_8r16x1c(B, N * 4, K, N * 4, (int2)(column, k), (uint *)&b);
    sum = intel_sub_group_tf32_tf32_matrix_mad_k8(a, b, sum);
  }
  intel_sub_group_2d_block_write_32b_8r16x1c(C, N * 4, M, N * 4, (int2)(column, row), (uint *)&sum);
}

// B is stored N x K. Transposing its pairs of bf16 as dwords gives the layout that DPAS wants.
SUB_GROUP kernel void gemm_transposed(global const ushort *A, global const ushort *B, global float *C, int M, int N, int K) {
  const int column = get_group_id(0) * 16, row = get_group_id(1) * 8;
  float8 sum = 0;
  for (int k = 0; k < K; k += 16) {
    short8 a;
    int8 b;
    intel_sub_group_2d_block_read_16b_8r16x1c(A, K * 2, M, K * 2, (int2)(k, row), (ushort *)&a);
    intel_sub_group_2d_block_read_transpose_32b_16r8x1c(B, K * 2, N, K * 2, (int2)(k / 2, column), (uint *)&b);
    sum = intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, sum);
  }
  intel_sub_group_2d_block_write_32b_8r16x1c(C, N * 4, M, N * 4, (int2)(column, row), (uint *)&sum);
}

// A sub-group computes 32 x 32 of C, so that each load feeds several multiplies.
// Launch with --global 16*ceil(N/32),ceil(M/32).
SUB_GROUP kernel void gemm_tiled(global const ushort *A, global const ushort *B, global float *C, int M, int N, int K) {
  const int column = get_group_id(0) * 32, row = get_group_id(1) * 32;
  float8 sum[4][2] = {0};
  for (int k = 0; k < K; k += 16) {
    short8 a[4];
    int8 b[2];
    intel_sub_group_2d_block_read_16b_32r16x1c(A, K * 2, M, K * 2, (int2)(k, row), (ushort *)a);
    intel_sub_group_2d_block_read_transform_16b_16r16x2c(B, N * 2, K, N * 2, (int2)(column, k), (uint *)b);
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 2; j++) sum[i][j] = intel_sub_group_bf16_bf16_matrix_mad_k16(a[i], b[j], sum[i][j]);
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 2; j++)
      intel_sub_group_2d_block_write_32b_8r16x1c(C, N * 4, M, N * 4, (int2)(column + 16 * j, row + 8 * i), (uint *)&sum[i][j]);
}
