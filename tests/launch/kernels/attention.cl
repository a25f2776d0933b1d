// O = softmax(scale Q K^T) V for heads of 32 halves, with a running maximum so that one pass over the keys is enough.
// A sub-group takes 8 queries. Launch with --global 16,ceil(queries/8).
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HEAD 32

__attribute__((intel_reqd_sub_group_size(16), reqd_work_group_size(16, 1, 1)))
kernel void attention(global const half *Q, global const half *K, global const half *V, global float *O, int queries,
                      int keys, float scale) {
  const int row = get_group_id(1) * 8, pitch = HEAD * sizeof(half);
  short8 q[2];
  intel_sub_group_2d_block_read_16b_8r16x2c(Q, pitch, queries, pitch, (int2)(0, row), (ushort *)q);
  float8 output[2] = {0}, highest = -INFINITY, total = 0;
  for (int key = 0; key < keys; key += 16) {
    intel_sub_group_2d_block_prefetch_16b_16r16x2c(V, pitch, keys, pitch, (int2)(0, key));
    float8 scores = 0;
    for (int i = 0; i < 2; i++) {
      int8 k;
      intel_sub_group_2d_block_read_transpose_32b_16r8x1c(K, pitch, keys, pitch, (int2)(8 * i, key), (uint *)&k);
      scores = intel_sub_group_f16_f16_matrix_mad_k16(q[i], k, scores);
    }
    scores = key + get_sub_group_local_id() < keys ? scores * scale : -INFINITY;
    float8 raised;
    for (int i = 0; i < 8; i++) raised[i] = fmax(highest[i], sub_group_reduce_max(scores[i]));
    const float8 weights = exp(scores - raised), fade = exp(highest - raised);
    highest = raised;
    for (int i = 0; i < 8; i++) total[i] = total[i] * fade[i] + sub_group_reduce_add(weights[i]);
    int8 v[2];
    intel_sub_group_2d_block_read_transform_16b_16r16x2c(V, pitch, keys, pitch, (int2)(0, key), (uint *)v);
    for (int i = 0; i < 2; i++)
      output[i] = intel_sub_group_f16_f16_matrix_mad_k16(as_short8(convert_half8(weights)), v[i], output[i] * fade);
  }
  for (int i = 0; i < 2; i++) {
    output[i] /= total;
    intel_sub_group_2d_block_write_32b_8r16x1c(O, HEAD * 4, queries, HEAD * 4, (int2)(16 * i, row), (uint *)&output[i]);
  }
}
