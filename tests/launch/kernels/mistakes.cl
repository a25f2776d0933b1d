// One mistake in each kernel, on the line that carries the kernel's name in its comment. With -DMENDED there are none.
// Launch with --global 32 --local 32 and an array of 32 floats.
#ifdef MENDED
#define WRONG(wrong, right) (right)
#else
#define WRONG(wrong, right) (wrong)
#endif
#define ID ((int)get_local_id(0))

kernel void past_the_end(global float *data) {
  data[ID + WRONG(2, 0)] = 1; // past_the_end
}

kernel void before_the_start(global float *data) {
  data[ID] = data[WRONG(ID ? ID : -1, ID)]; // before_the_start
}

kernel void null_pointer(global float *data) {
  global float *target = ID == 5 ? WRONG((global float *)0, data) : data;
  *target = 1; // null_pointer
}

kernel void local_overrun(global float *data) {
  local float first[32], second[32];
  second[ID] = 2;
  first[ID + WRONG(1, 0)] = 1; // local_overrun
  data[ID] = second[ID];
}

kernel void private_overrun(global float *data) {
  float values[4] = {1, 2, 3, 4};
  data[ID] = values[ID % WRONG(5, 4)]; // private_overrun
}

kernel void small_destination(global float *data) {
  uint values[WRONG(1, 2)];
  intel_sub_group_2d_block_read_32b_2r16x1c(data, 64, 2, 64, (int2)0, values); // small_destination
}

kernel void tall_surface(global float *data) {
  uint values[4];
  intel_sub_group_2d_block_read_32b_4r16x1c(data, 64, WRONG(3, 2), 64, (int2)0, values); // tall_surface
}

kernel void long_run(global float *data) {
  if (ID < 16) data[ID] = intel_sub_group_block_read2((global uint *)data + WRONG(16, 0)).y; // long_run
}

kernel void narrow_surface(global float *data) {
  uint value;
  intel_sub_group_2d_block_read_32b_1r16x1c(data, WRONG(32, 64), 2, 64, (int2)0, &value); // narrow_surface
}

kernel void unwritten(global float *data) {
  local float shared[32];
  if (ID < WRONG(31, 32)) shared[ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[ID] = shared[31 - ID]; // unwritten
}

kernel void unwritten_component(global float *data) {
  local float4 shared[32];
  local int flag;
  if (ID == 0) atomic_xchg(&flag, 0);
  shared[ID].x = ID;
  shared[ID].wz = (float2)(1, 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  data[ID] = flag + shared[31 - ID].x + length(WRONG(shared[0].zy, shared[0].zw)); // unwritten_component
}

kernel void unwritten_structure(global float *data) {
  local struct { float value; char padded; } from[32], to[32];
  if (ID < WRONG(31, 32)) from[ID].value = from[ID].padded = 1;
  to[ID] = from[ID]; // unwritten_structure
}

kernel void some_lanes(global float *data) {
  if (ID < WRONG(20, 16)) data[ID] = intel_sub_group_bf16_bf16_matrix_mad_k16((short)0, (int8)0, 1.0f); // some_lanes
}

kernel void both_branches(global float *data) {
  if (ID % WRONG(16, 32) < WRONG(3, 16))
    data[ID] = sub_group_reduce_add(1.0f); // both_branches
  else
    data[ID] = sub_group_reduce_add(2.0f);
}

kernel void uneven_loop(global float *data) {
  for (int i = WRONG(ID, 0); i < 40; i += 32) barrier(CLK_LOCAL_MEM_FENCE); // uneven_loop
}

kernel void early_return(global float *data) {
  if (ID >= WRONG(16, 32)) return;
  barrier(CLK_LOCAL_MEM_FENCE); // early_return
}

kernel void no_arrival(global float *data) {
  if (ID < WRONG(16, 32)) intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
  intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE); // no_arrival
}

kernel void early_end(global float *data) {
  for (int turn = 0; turn < (ID < 16 ? WRONG(1, 3) : 3); turn++) {
    intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
    intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE); // early_end
  }
}

kernel void spin_past_a_barrier(global float *data) {
  volatile global float *flag = data;
  if (ID == WRONG(32, 31)) atomic_xchg(flag, 1.0f);
  if (ID >= 16) while (*flag == 0) continue; // spin_past_a_barrier
  barrier(CLK_GLOBAL_MEM_FENCE);
  *flag = 1;
}

// Launch with --local 16.
kernel void later_group(global float *data) {
  global int *lock = (global int *)data;
  if (get_group_id(0) == WRONG(1, 0)) atomic_xchg(lock, 1);
  if (ID == 0) while (atomic_cmpxchg(lock, 1, 1) != 1 && atomic_or(lock + 1, 0) == 0) continue; // later_group
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int tries = 0; tries < 1000 && atomic_or(lock + 1, 0) == 0; tries++) continue; // these two do end
  while (atomic_inc(lock + 2) < 20000) continue;
}

kernel void absent_source(global float *data) {
  if (ID < 8) data[ID] = sub_group_shuffle_xor(ID, WRONG(8, 4)); // absent_source
}

kernel void varying_coordinate(global float *data) {
  intel_sub_group_2d_block_prefetch_32b_1r16x1c(data, 64, 2, 64, (int2)(WRONG(ID, 0), 0)); // varying_coordinate
}

kernel void trap(global float *data) {
  if (ID == WRONG(7, 32)) __builtin_trap(); // trap
}

float descend(global float *data, int depth) {
  return depth == 0 ? 0 : data[depth & 31] * descend(data, depth - 1) - depth; // endless_recursion
}

kernel void endless_recursion(global float *data) {
  if (ID == 3) data[0] = descend(data, WRONG(-1, 2));
}
