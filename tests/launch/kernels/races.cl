// Each kernel has one mistake, which -DMENDED cures. "NAME: here" marks the line to report, and "NAME: there" the
// other line that the message names. They run as two work-groups of 32, on 256 zeros.
#ifdef MENDED
#define EITHER(wrong, right) right
#else
#define EITHER(wrong, right) wrong
#endif
#define ID ((int)get_local_id(0))
#define ALL ((int)get_global_id(0))
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE

kernel void read_after_write(global int *out) {
  local int shared[32];
  shared[ID] = ID; // read_after_write: there
  EITHER(, barrier(LOCAL));
  if (ID >= 16) out[ALL] = shared[ID - 16]; // read_after_write: here
}

// The values never change, and every work-item reads the one that the last writes.
kernel void write_after_read(global int *out) {
  local int shared;
  if (ID == 31) shared = 1;
  barrier(LOCAL);
  if (ID < 31) out[ALL] = shared; // write_after_read: there
  if (ID == 31) out[ALL] = shared;
  EITHER(, barrier(LOCAL));
  if (ID == 31) shared = 1; // write_after_read: here
}

kernel void lanes(global int *out) {
  local volatile int shared[32];
  shared[ID] = ID; // lanes: there
  EITHER(sub_group_any(1), sub_group_barrier(LOCAL));
  out[ALL] = shared[ID ^ 1]; // lanes: here
}

kernel void too_narrow_a_barrier(global int *out) {
  out[ALL] = ID; // too_narrow_a_barrier: there
  EITHER(sub_group_barrier, work_group_barrier)(GLOBAL);
  if (ID >= 16) out[64 + ALL] = out[ALL - 16]; // too_narrow_a_barrier: here
}

kernel void flag(global int *out) {
  out[ALL] = ID; // flag: there
  barrier(EITHER(LOCAL, GLOBAL));
  out[64 + ALL] = out[ALL ^ 16]; // flag: here
}

kernel void work_groups(global int *out) {
  const int before = out[EITHER(0, 128) + ID]; // work_groups: there
  barrier(GLOBAL);
  if (get_group_id(0) == 1) out[ID] = before + 1; // work_groups: here
}

// The first work-group has read all of `out` by then, and so has the second.
kernel void read_by_all(global int *out) {
  int sum = 0;
  for (int i = 0; i < 128; i++) sum += out[i]; // read_by_all: there
  if (ALL == 63) atomic_add(out + EITHER(5, 128), sum); // read_by_all: here
}

// One work-item overwrites it, and the others come back to it at the same line.
kernel void read_again(global int *out) {
  int sum = 0;
  for (int turn = 0; turn < 2; turn++) {
    for (int i = 0; i < 128; i++) sum += out[i]; // read_again: here
    if (ALL == 32 && turn == 0) out[EITHER(5, 200)] = 1; // read_again: there
  }
  out[128 + ALL] = sum;
}

kernel void same_value(global int *out) {
  local int shared;
  shared = 7;
  out[ALL] = sub_group_reduce_add(0) + shared;
  out[200] = EITHER(ID, 5); // same_value: here, same_value: there
}

kernel void bytes(global int *out) {
  ((global char *)out)[EITHER(ALL / 2, ALL)] = (char)ID; // bytes: here, bytes: there
}

kernel void components(global int *out) {
  global int2 *pairs = (global int2 *)out;
  if (ID % 2 == 0) pairs[ALL / 2].x = 1; // components: there
  if (ID % 2 == 1) pairs[ALL / 2].EITHER(x, y) = 2; // components: here
}

kernel void counter(global int *out) {
  local int count;
  if (ID == 0) count = 0; // counter: there
  EITHER(, barrier(LOCAL));
  out[ALL] = atomic_inc(&count); // counter: here
}

kernel void total(global int *out) {
  atomic_add(out, 1); // total: there
  if (ALL == 63) out[1] = EITHER(*out, atomic_or(out, 0)); // total: here
}

kernel void scope(global int *out) {
  atomic_fetch_add_explicit((global atomic_int *)out, 1, memory_order_relaxed, EITHER(memory_scope_work_group, memory_scope_device)); // scope: here, scope: there
}

kernel void last_group(global int *out) {
  local int ticket;
  out[1 + ALL] = ID; // last_group: there
  barrier(EITHER(0, GLOBAL));
  if (ID == 0) ticket = atomic_inc(out);
  barrier(EITHER(0, GLOBAL) | LOCAL);
  if (ticket == 1) out[100 + ID] = out[1 + ID]; // last_group: here
}

kernel void message(global int *out) {
  global atomic_int *ready = (global atomic_int *)out;
  if (ALL == 0) out[1] = 42; // message: there
  if (ALL == 0) atomic_store_explicit(ready, 1, EITHER(memory_order_relaxed, memory_order_release));
  if (ID == 20 && atomic_load_explicit(ready, memory_order_acquire)) out[ALL] = out[1]; // message: here
}

kernel void lock(global int *out) {
  if (ID % 16) return;
  while (atomic_cmpxchg(out, 0, 1)) continue;
  EITHER(, mem_fence(GLOBAL));
  out[1] += 1; // lock: here, lock: there
  mem_fence(GLOBAL);
  atomic_xchg(out, 0);
}

kernel void split(global int *out) {
  local int shared[32];
  shared[ID] = 0;
  barrier(LOCAL);
  for (int turn = 0; turn < 6; turn++) {
    EITHER(intel_work_group_barrier_arrive(LOCAL), );
    shared[ID] = turn; // split: there
    EITHER(, intel_work_group_barrier_arrive(LOCAL));
    intel_work_group_barrier_wait(LOCAL);
    out[ALL] += shared[ID ^ 16]; // split: here
    intel_work_group_barrier_arrive(LOCAL);
    intel_work_group_barrier_wait(LOCAL);
  }
}

kernel void split_flag(global int *out) {
  out[ALL] = ID; // split_flag: there
  intel_work_group_barrier_arrive(EITHER(LOCAL, GLOBAL));
  intel_work_group_barrier_wait(EITHER(LOCAL, GLOBAL));
  out[64 + ALL] = out[ALL ^ 16]; // split_flag: here
}

// Only the first sub-group reads too late, and the second reads the same word in time.
kernel void late_reader(global int *out) {
  local int shared;
  if (ID == 0) shared = 1;
  barrier(LOCAL);
  if (EITHER(ID >= 16, true)) out[ALL] = shared;
  intel_work_group_barrier_arrive(LOCAL);
  if (EITHER(ID < 16, false)) out[ALL] = shared; // late_reader: there
  intel_work_group_barrier_wait(LOCAL);
  if (ID == 31) shared = 2; // late_reader: here
}

kernel void early_fence(global int *out) {
  EITHER(mem_fence(GLOBAL), );
  if (ID == 0) out[ALL] = 1; // early_fence: there
  EITHER(, mem_fence(GLOBAL));
  barrier(LOCAL);
  out[64 + ALL] = out[ALL - ID]; // early_fence: here
}

kernel void fence_flag(global int *out) {
  out[ALL] = ID; // fence_flag: there
  mem_fence(EITHER(LOCAL, GLOBAL));
  barrier(LOCAL);
  out[64 + ALL] = out[ALL ^ 16]; // fence_flag: here
}

#define PUBLISH(flags, scope) atomic_work_item_fence(flags, memory_order_release, scope); atomic_xchg(out, 1)
#define AWAIT(scope) while (!atomic_or(out, 0)) continue; atomic_work_item_fence(GLOBAL, memory_order_acquire, scope)

kernel void release_scope(global int *out) {
  if (ALL == 0) out[1] = 7; // release_scope: there
  if (ALL == 0) { PUBLISH(GLOBAL, EITHER(memory_scope_work_group, memory_scope_device)); }
  if (ALL == 32) { AWAIT(memory_scope_device); }
  if (ALL == 32) out[2] = out[1]; // release_scope: here
}

kernel void acquire_scope(global int *out) {
  if (ALL == 0) out[1] = 7; // acquire_scope: there
  if (ALL == 0) { PUBLISH(GLOBAL, memory_scope_device); }
  if (ALL == 32) { AWAIT(EITHER(memory_scope_work_group, memory_scope_device)); }
  if (ALL == 32) out[2] = out[1]; // acquire_scope: here
}

kernel void release_flag(global int *out) {
  if (ALL == 0) out[1] = 7; // release_flag: there
  if (ALL == 0) { PUBLISH(EITHER(LOCAL, GLOBAL), memory_scope_work_group); }
  if (ALL == 16) { AWAIT(memory_scope_work_group); }
  if (ALL == 16) out[2] = out[1]; // release_flag: here
}

kernel void acquire_flag(global int *out) {
  if (ALL == 0) out[1] = 7; // acquire_flag: there
  if (ALL == 0) { PUBLISH(GLOBAL, memory_scope_work_group); }
  while (ALL == 16 && !atomic_or(out, 0)) continue;
  if (ALL == 16) atomic_work_item_fence(EITHER(LOCAL, GLOBAL), memory_order_acquire, memory_scope_work_group);
  if (ALL == 16) out[2] = out[1]; // acquire_flag: here
}

#define NARROW EITHER(memory_scope_sub_group, memory_scope_work_group)

// Each of these has a part that the narrow scope is enough for.
kernel void barrier_scope(global int *out) {
  local int shared[32];
  shared[ID] = out[ALL] = ID; // barrier_scope: there
  work_group_barrier(LOCAL | GLOBAL, NARROW);
  const int sum = shared[ID ^ 16] + out[ALL ^ 1];
  out[64 + ALL] = sum + out[ALL & ~16]; // barrier_scope: here
}

kernel void counter_scope(global int *out) {
  global atomic_int *counts = (global atomic_int *)out;
  atomic_fetch_add_explicit(counts + 8 + ALL / 16, 1, memory_order_relaxed, memory_scope_sub_group);
  atomic_fetch_add_explicit(counts + ALL / 32, 1, memory_order_relaxed, NARROW); // counter_scope: here, counter_scope: there
}

kernel void fence_scope(global int *out) {
  if (ALL == 0) out[1] = 7; // fence_scope: there
  if (ALL == 0) { PUBLISH(GLOBAL, NARROW); }
  if (ALL == 1 || ALL == 16) { AWAIT(memory_scope_work_group); }
  if (ALL == 1) out[2] = out[1];
  if (ALL == 16) out[3] = out[1]; // fence_scope: here
}

void take(global int *lock) {
  while (atomic_cmpxchg(lock, 0, 1)) continue;
  mem_fence(GLOBAL);
}

void give(global int *lock) {
  mem_fence(GLOBAL);
  atomic_xchg(lock, 0);
}

// The second lock is released later than the first, and guards something else.
kernel void wrong_lock(global int *out) {
  if (ALL != 0 && ALL != 1 && ALL != 16) return;
  global int *lock = out + (ALL == 1 || EITHER(ALL == 16, false));
  take(lock);
  if (ALL == 0) out[2] = 1; // wrong_lock: there
  if (ALL == 1) out[3] = 1;
  if (ALL == 16) out[2] = 2; // wrong_lock: here
  give(lock);
}

// Order passes from one lock to the next.
kernel void relay(global int *out) {
  if (ID % 16 || ALL == 48) return;
  if (ALL != 32) take(out);
  if (ALL != 0) take(out + 1);
  if (ALL != 16) out[2] += 1;
  if (ALL != 0) give(out + 1);
  if (ALL != 32) give(out);
}

kernel void lone_fence(global int *out) {
  out[ALL] = ID; // lone_fence: there
  if (EITHER(ID == 31, true)) mem_fence(GLOBAL);
  sub_group_barrier(LOCAL);
  out[64 + ALL] = out[ALL ^ 1]; // lone_fence: here
}

// The first pass's fence does nothing for the later ones.
kernel void split_fence(global int *out) {
  for (int turn = 0; turn < 6; turn++) {
    out[ALL] = turn; // split_fence: there
    if (EITHER(turn == 0, true)) mem_fence(GLOBAL);
    intel_work_group_barrier_arrive(0);
    intel_work_group_barrier_wait(0);
    out[64 + ALL] += out[ALL ^ 16]; // split_fence: here
    intel_work_group_barrier_arrive(GLOBAL);
    intel_work_group_barrier_wait(GLOBAL);
  }
}

// In these two, each work-item keeps to the element that it may well copy itself.
kernel void unawaited_copy(global int *out) {
  local int shared[32];
  event_t done = async_work_group_copy(shared, out + 128, 32, 0); // unawaited_copy: there
  EITHER(, wait_group_events(1, &done));
  out[ALL] = shared[ID]; // unawaited_copy: here
}

kernel void early_copy(global int *out) {
  local int shared[32];
  shared[ID] = ID; // early_copy: there
  EITHER(, barrier(LOCAL));
  event_t done = async_work_group_copy(out + ALL - ID, shared, 32, 0); // early_copy: here
  wait_group_events(1, &done);
}

kernel void block_1d(global uint *out) {
  local uint shared[32];
  intel_sub_group_block_write(shared + ID / 16 * 16, ID); // block_1d: there
  out[ALL] = shared[ID ^ 1];
  EITHER(, barrier(LOCAL));
  if (ID >= 16) out[ALL] = intel_sub_group_block_read(shared); // block_1d: here
}

kernel void block_2d(global uint *out) {
  uint values[2] = {ALL, ALL};
  const int2 place = (int2)(0, ALL / 16 * EITHER(1, 2));
  intel_sub_group_2d_block_write_32b_2r16x1c(out, 64, 16, 64, place, values); // block_2d: here, block_2d: there
}

kernel void vector(global int *out) {
  out[128 + ALL] = EITHER((*(global int4 *)(out + 2)), vload4(0, out + 2)).y; // vector: here
}

kernel void structure(global int *out) {
  typedef struct { long wide; int narrow[6]; } record;
  local record copy;
  if (ID == 0) copy = *(global record *)(out + EITHER(1, 2)); // structure: here
}

kernel void private_array(global int *out) {
  int values[16] __attribute__((aligned(16)));
  for (int i = 0; i < 16; i++) values[i] = i;
  int *start = values + ID % 3 * EITHER(2, 4);
  out[ALL] = (*(int4 *)start).y; // private_array: here
}

kernel void private_choice(global int *out) {
  int first[8] = {1}, second[8] = {2};
  int *start = (ID % 2 ? first : second) + ID % 3 * EITHER(1, 2);
  out[ALL] = (*(int2 *)start).y; // private_choice: here
}

kernel void cast(global int *out) {
  local int tile[32][EITHER(5, 4)];
  vstore4((int4)ID, 0, &tile[ID][0]);
  out[ALL] = vload2(0, &tile[ID][1]).x;
  out[ALL] += (*(local int4 *)&tile[ID][0]).y; // cast: here
}

kernel void accumulator(global int *out) {
  const int8 ones = 0x3f803f80;
  float8 sums EITHER(, = 0); // accumulator: here
  for (int k = 0; k < 2; k++) sums = intel_sub_group_bf16_bf16_matrix_mad_k16((short8)0x3f80, ones, sums);
  out[ALL] = sums.s3;
}

// Only the last work-group reads past what it wrote, and the other array is used rightly.
kernel void partly_written(global int *out) {
  int unused_end[16];
  int values[16]; // partly_written: here
  for (int i = 0; i < 4 + out[255]; i++) values[i] = unused_end[i] = i;
  out[ALL] = unused_end[ID % 4] + values[ALL / EITHER(8, 16)] + 1;
}

kernel void padding(global int *out) {
  typedef struct { char kind; int value; } record;
  record records[2]; // padding: here
  records[ID % 2].kind = 1;
  records[ID % 2].value = ID;
  ((global record *)out)[ALL] = records[ID % 2];
}

// In our order the work-item that prepares the sum is also the first to take the lock. All store the same `one`.
kernel void late_start(global int *out) {
  local atomic_flag lock;
  local int sum, one;
  if (ID == 0) {
    atomic_flag_clear(&lock);
    sum = 0; // late_start: here
  }
  EITHER(, barrier(LOCAL));
  one = 1;
  for (bool done = false; !done;)
    if (!atomic_flag_test_and_set(&lock)) {
      sum += one; // late_start: there
      done = true;
      atomic_flag_clear(&lock);
    }
  barrier(LOCAL);
  out[ALL] += sum;
}

// The opposite order must not forget which of those that store the same value came last.
kernel void same_value_backward(global int *out) {
  local atomic_int arrived;
  local int parts[32], one;
  if (ID == 0) atomic_init(&arrived, 0);
  barrier(LOCAL);
  parts[ID] = ID;
  if (atomic_fetch_add(&arrived, 1) == 31) out[ALL] = parts[ID ^ 16];
  one = 1; // same_value_backward: there
  EITHER(, intel_work_group_barrier_arrive(LOCAL); intel_work_group_barrier_wait(LOCAL));
  if (ID == 31) *(volatile local int *)&one = 2; // same_value_backward: here
  barrier(LOCAL);
  out[ALL] += one;
}

static void prepare(local atomic_int *arrived, local int *shared, int value) {
  if (ID == 0) {
    atomic_init(arrived, 0);
    *shared = value;
  }
  barrier(LOCAL);
}

// The last to arrive may overwrite what all have read, itself included, unless they read it after arriving.
kernel void last_reader(global int *out) {
  local atomic_int arrived;
  local int shared;
  prepare(&arrived, &shared, out[255]);
  EITHER(, out[ALL] = shared);
  const int turn = atomic_fetch_add(&arrived, 1);
  EITHER(out[ALL] = shared, ); // last_reader: there
  if (turn == 31) shared = 9; // last_reader: here
  barrier(LOCAL);
  out[ALL] += shared;
}

// The same with a work-item that only waits. To wait for the first alone is not enough.
kernel void waiting_reader(global int *out) {
  local atomic_int arrived;
  local int shared;
  prepare(&arrived, &shared, out[255]);
  EITHER(if (ID == 0) atomic_store(&arrived, 31); while (atomic_load(&arrived) < 31) continue, );
  out[ALL] = shared; // waiting_reader: there
  EITHER(, if (ID < 31) atomic_fetch_add(&arrived, 1); else while (atomic_load(&arrived) < 31) continue);
  if (ID == 31) shared = 9; // waiting_reader: here
  barrier(LOCAL);
  out[ALL] += shared;
}
