// Values that go from one DPAS or 2D block to the next: whole, in part, reordered, changed, and after the
// register file has been used up. M is 32 x 64 bytes, and `out` gets four blocks of 8 x 16.
#define MAD intel_sub_group_i8_i8_matrix_mad_k32
#define STORE(value, block) intel_sub_group_2d_block_write_32b_8r16x1c(out, 64, 32, 64, (int2)(0, 8 * block), (uint *)&value)

__attribute__((intel_reqd_sub_group_size(16))) kernel void passed_on(global const char *M, global int *out) {
  short8 a[2];
  int8 b;
  intel_sub_group_2d_block_read_8b_16r32x1c(M, 64, 32, 64, (int2)(0, 0), (ushort *)a);
  intel_sub_group_2d_block_read_transform_8b_32r16x1c(M, 64, 32, 64, (int2)(32, 0), (uint *)&b);
  int8 first = MAD(a[1], b, (int8)0), chain = first;
#pragma unroll
  for (int i = 0; i < 40; i++) chain = MAD(a[0], b, chain);
  int8 reversed = MAD(a[1], b, chain.s76543210), changed = MAD(a[0], b, reversed + 1);
  STORE(changed, 3);
  STORE(reversed, 2);
  STORE(chain, 1);
  STORE(first, 0);
}
