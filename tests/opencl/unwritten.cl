// Kernels that meet memory which nothing has written. `data` starts so, and has one dword for each work-item.
#define I ((int)get_global_id(0))

kernel void accumulates(global float *data) { data[I] += 1; }
kernel void scales_by_zero(global float *data) { data[I] = 1 + (I < 0) * data[I]; }
kernel void counts(global int *data) { atomic_inc(data + I % 4); }
kernel void takes_the_least(global int *data) { atomic_min(data + 5, I); }
kernel void decides(global int *data) { if (data[I] > 0) data[I] = 1; }

kernel void selects(global float *data) {
  const float before = data[I];
  data[I] = I < 0 ? before : 1;
}

kernel void masks(global int *data) { data[I] = 3 + (I < 0) * data[I]; }
kernel void copies(global int *data) { if (I % 2) data[I] = data[I - 1]; }

kernel void all_but_the_last(global int *data) { if (I < 383) data[I] = 0; }
kernel void all_but_one(global int *data) { if (I != 100) data[I] = 0; }

kernel void stages(global int *data) { local int room[2]; room[0] = 1; data[I] = room[I % 2]; }
kernel void stages_too_much(global int *data) { local int room[2]; room[0] = 1; data[I] = room[I % 2] * (I % 2 == 0); }

// As rows of 16 dwords: A, B and C start at rows 0, 8 and 16. `prepare` writes the first `rows` rows of A, but
// only `depth` dwords of each, and all of B, with zeros beyond that depth.
void prepare(global int *data, int rows, int depth) {
  if (I < 64 && I / 8 < rows && I % 8 < depth) data[I / 8 * 16 + I % 8] = 0x3f803f80;
  if (I < 128) data[128 + I] = I / 16 < depth ? 0x3f803f80 : 0;
}

kernel void five_rows(global int *data) { prepare(data, 5, 8); }
kernel void no_rows(global int *data) { prepare(data, 0, 8); }
kernel void short_depth(global int *data) { prepare(data, 8, 6); }

#define MULTIPLY(name, sums, function)                                                                     \
  kernel void name(global int *data) {                                                                     \
    short8 a;                                                                                              \
    int8 b;                                                                                                \
    if (I >= 16) return;                                                                                   \
    intel_sub_group_2d_block_read_16b_8r16x1c(data, 64, 24, 64, (int2)(0, 0), (ushort *)&a);               \
    intel_sub_group_2d_block_read_32b_8r16x1c(data, 64, 24, 64, (int2)(0, 8), (uint *)&b);                 \
    sums c = function(a, b, (sums)0);                                                                      \
    intel_sub_group_2d_block_write_32b_8r16x1c(data, 64, 24, 64, (int2)(0, 16), (uint *)&c);               \
  }

MULTIPLY(floats, float8, intel_sub_group_bf16_bf16_matrix_mad_k16)
MULTIPLY(integers, int8, intel_sub_group_i8_i8_matrix_mad_k32)
