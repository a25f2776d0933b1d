// C = A B in bf16, staged through local memory. The four sub-groups of a work-group compute 32 x 16 of C, and
// share each piece of B. Launch with --global 16*ceil(N/16),4*ceil(M/32) and 1024 bytes for `a_tile`.
__attribute__((intel_reqd_sub_group_size(16), reqd_work_group_size(16, 4, 1)))
kernel void gemm_local(global const ushort *A, global const ushort *B, global float *C, int M, int N, int K,
                       local ushort *a_tile) {
  local uint b_tile[8][16]; // two rows of B in each dword
  const int lane = get_sub_group_local_id(), part = get_sub_group_id();
  const int column = get_global_id(0), row = get_global_id(1) * 8;
  float8 sum = 0;
  for (int k = 0; k < K; k += 16) {
    for (int i = 0; i < 8; i++)
      a_tile[(part * 8 + i) * 16 + lane] = row + i < M && k + lane < K ? A[(row + i) * K + k + lane] : 0;
    for (int pair = part; pair < 8; pair += 4) {
      const int first = k + 2 * pair;
      const ushort even = column < N && first < K ? B[first * N + column] : 0;
      const ushort odd = column < N && first + 1 < K ? B[(first + 1) * N + column] : 0;
      b_tile[pair][lane] = upsample(odd, even);
    }
#ifndef FORGET_BARRIER
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    const short8 a = as_short8(intel_sub_group_block_read_us8(a_tile + part * 8 * 16));
    const int8 b = as_int8(intel_sub_group_block_read8(b_tile[0]));
    sum = intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, sum);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < 8; i++)
    if (row + i < M && column < N) C[(row + i) * N + column] = sum[i];
}
