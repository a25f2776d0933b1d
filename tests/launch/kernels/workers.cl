// For tests/launch/workers.c. `mixed` uses all that a worker owns: stacks, local memory, registers and output.
constant int weights[4] = {3, 5, 7, 11};

// It cannot be inlined, and yet needs the worker.
int sum_down(global const int *values, int last) {
  return last < 0 ? (int)get_local_size(0) : values[last] + sum_down(values, last - 1);
}

kernel void mixed(global const int *in, global int *out, global int *total) {
  local int shared[32];
  const size_t i = get_global_linear_id(), mine = get_local_id(0);
  shared[mine] = in[i] * weights[mine % 4];
  if (mine == 20) printf("%c", 'a' + (int)get_group_id(0));
  barrier(CLK_LOCAL_MEM_FENCE);
  const short a = 0x0101 * (short)(get_group_id(0) + 1);
  const int product = intel_sub_group_i8_i8_matrix_mad_k32(a, (int8)(0x01010101 * (int)mine), in[i]);
  out[i] = shared[31 - mine] + product + sum_down(in, mine % 5);
  atomic_add(total, in[i]);
}

kernel void ids(global ulong *out) {
  for (uint d = 0; d < 3; d++) out[3 * get_global_linear_id() + d] = get_global_id(d) + 1000 * get_global_offset(d);
}

kernel void wrong(global int *out) {
  if (get_global_id(0) == 17) __builtin_trap();
  out[get_global_id(0)] = 1;
}
