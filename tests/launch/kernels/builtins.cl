// The ordinary builtins, against values worked out from the OpenCL C specification. A failed check prints its
// line, and each kernel ends by printing "done". Each takes 64 ints of zeros.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define CHECK(condition) if (!(condition)) printf("line %d fails in work-item %d\n", __LINE__, (int)get_global_linear_id())
#define NEAR(value, expected) CHECK(fabs((value) - (expected)) <= 2e-7f * fabs(expected))
#define DONE if (get_global_linear_id() == 0) printf("done\n")

constant int primes[] = {2, 3, 5, 7};

// --global 1
kernel void arithmetic(global int *memory) {
  const int zero = memory[0]; // which no compiler can know
  const float one = zero + 1;
  NEAR(exp(one), 2.718281828f);
  NEAR(native_log2(8 * one), 3.0f);
  NEAR(tanh(one / 2), 0.4621171573f);
  NEAR(erf(one), 0.8427007929f);
  NEAR(pow((float2)(2 * one, 9), (float2)(10, 0.5f)).y, 3.0f);
  CHECK(rsqrt(4 * one) == 0.5f && native_recip(4 * one) == 0.25f && pown(2 * one, -2) == 0.25f && ldexp(one, 5) == 32);
  CHECK(cospi(one) == -1 && sinpi(one / 2) == 1 && exp((half)zero) == 1 && sqrt(2.25 * one) == 1.5);
  CHECK(fma(one + 0x1p-12f, one + 0x1p-12f, -1 - 0x1p-11f) == 0x1p-24f);
  float2 other;
  int2 exponent;
  NEAR(sincos((float2)(0, one), &other).y, 0.8414709848f);
  NEAR(other.y, 0.5403023059f);
  CHECK(all(frexp((float2)(-12 * one, 0), &exponent) == (float2)(-0.75f, 0)) && all(exponent == (int2)(4, 0)));
  CHECK(all(modf((float2)(-2.25f * one, INFINITY), &other) == (float2)(-0.25f, 0)) && all(other == (float2)(-2, INFINITY)));
  CHECK(all(fract((float2)(-2.25f * one, -1e-20f), &other) == (float2)(0.75f, 0x1.fffffep-1f)) && all(other == (float2)(-3, -1)));
  CHECK(all(isnan(fract((float2)(NAN, -INFINITY) * one, &other)) == (int2)(-1, 0)) && other.y == -INFINITY);
  CHECK(all(remquo((float2)(2002, -7) * one, (float2)(4, 2), &exponent) == (float2)(2, 1)) && all(exponent == (int2)(500 % 128, -4)));
  CHECK(all(nextafter((float4)(1, -1, 0, INFINITY) * one, (float4)(2, 0, -1, 0)) == (float4)(0x1.000002p0f, -0x1.fffffep-1f, -0x1p-149f, FLT_MAX)));
  CHECK(nextafter((half)one, (half)-2) == 0x1.ffcp-1f && nextafter(one, 1.0f) == 1 && isnan(nextafter(one, NAN)));
  CHECK(all(cross((float4)(1, 2, 3, 9) * one, (float4)(4, 5, 7, 9)) == (float4)(-1, 5, -3, 0)));
  CHECK(all(ilogb((float4)(0x1p-140f * one, -12, 0, NAN)) == (int4)(-140, 3, FP_ILOGB0, FP_ILOGBNAN)));
  CHECK(maxmag(-3 * one, 2.0f) == -3 && minmag(-3 * one, 2.0f) == 2 && maxmag(-one, 1.0f) == 1);
  CHECK(rint(2.5f * one) == 2 && round(2.5f * one) == 3 && floor(-one / 2) == -1 && ceil(one / 2) == 1);
  CHECK(fmax(NAN, one) == 1 && all(fmin((float2)(0, 3), one) == (float2)(0, 1)) && copysign(2.0f, -one) == -2);
  CHECK(mix(2.0f, 4.0f, one / 4) == 2.5f && step(2.0f, one) == 0 && smoothstep(0.0f, 2.0f, one) == 0.5f && sign(-3 * one) == -1);
  CHECK(all(clamp((int4)(-5, 1, 9, zero), 0, 4) == (int4)(0, 1, 4, 0)) && clamp(one, 2.0f, 3.0f) == 2);
  CHECK(min(zero - 1, 1) == -1 && min(zero - 1u, 1u) == 1 && all(max((uchar2)(200, zero), (uchar2)100) == (uchar2)(200, 100)));
  CHECK(abs(INT_MIN + zero) == 0x80000000u && abs_diff(INT_MIN + zero, INT_MAX) == UINT_MAX);
  CHECK(add_sat((uchar)(200 + zero), (uchar)100) == 255 && sub_sat((char)(zero - 100), (char)100) == -128);
  CHECK(hadd(UINT_MAX + zero, 2u) == 0x80000000u && rhadd(zero - 3, 0) == -1 && mad24(zero - 3, 5, 1) == -14);
  CHECK(mul_hi(ULONG_MAX + zero, ULONG_MAX) == ULONG_MAX - 1 && mad_hi(zero - 1, 1, 5) == 4 && mad_sat(INT_MIN + zero, 2, 9) == INT_MIN);
  CHECK(clz(zero) == 32 && ctz(zero + 8) == 3 && popcount(zero + 0xF0) == 4 && rotate(0x80000001u + zero, 1u) == 3);
  CHECK(upsample((char)(zero - 1), (uchar)2) == -254 && primes[zero + 3] == 7);
  memory[1] = 7 / zero + (INT_MIN + zero) % (zero - 1); // any value, but no exception

  CHECK(isnan(NAN * one) == 1 && all(isinf((float2)(INFINITY, one)) == (int2)(-1, 0)) && signbit(-0.0f * one) && !isnormal(0x1p-130f * one));
  CHECK(isless(one, 2.0f) && isunordered(one, NAN) && !isfinite(INFINITY * one) && any((int2)(zero, -1)) && !all((int2)(zero, -1)));
  CHECK(select(1, 2, zero + 1) == 2 && all(select((int2)1, (int2)2, (int2)(1, zero - 1)) == (int2)(1, 2)) && bitselect(0xF0, 0x0F, zero + 0x3C) == 0xCC);
  CHECK(all(shuffle2((int2)(1, 2), (int2)(3, 4), (uint4)(3, 0, 6, zero + 1)) == (int4)(4, 1, 3, 2)) && shuffle((int2)(1, 2), (uint2)(3, zero)).x == 2);
  CHECK(dot((float3)(1, 2, 3), (float3)one) == 6 && length((float2)(3, 4) * one) == 5 && normalize((float2)(0, 2 * one)).y == 1);

  CHECK(convert_int(-1.5f * one) == -1 && convert_int_rte(2.5f * one) == 2 && convert_int_rtp(one / 4) == 1 && convert_int_rtn(-one / 4) == -1);
  CHECK(convert_uchar_sat(zero - 1) == 0 && convert_char_sat(zero + 200u) == 127 && convert_long_sat(ULONG_MAX + zero) == LONG_MAX);
  CHECK(all(convert_short2_sat((float2)(1e9f, NAN) * one) == (short2)(32767, 0)) && convert_uint((char)(zero - 1)) == UINT_MAX);
  CHECK(convert_float(UINT_MAX + zero) == 0x1p32f && convert_float_rtz(UINT_MAX + zero) == 0x1.fffffep31f);
  CHECK(convert_float_rtp(zero + 0x1000001) == 0x1000002 && convert_float_rtn(zero - 0x1000001) == -0x1000002);
  CHECK(convert_half_rtz(1e9f * one) == 65504 && convert_half_rtp(1e-20f * one) == 0x1p-24f && convert_half(0x1.002000001p0 * one) == 0x1.004p0f);
  CHECK(intel_convert_bfloat16_as_ushort(0x1.01p0f * one) == 0x3F80 && intel_convert_bfloat162_as_ushort2((float2)(0x1.03p0f * one)).y == 0x3F82);
  CHECK(intel_convert_as_bfloat16_float(zero + 0xC040) == -3 && intel_convert_tfloat32_as_float(0x1.006p0f * one) == 0x1.008p0f);

  vstore3((int3)(4, 5, 6), 2, memory);
  CHECK(memory[6] == 4 && memory[9] == 0 && all(vload4(0, memory + 5) == (int4)(0, 4, 5, 6)));
  vstore_half2_rtn((float2)(1, -0x1.001p0f), 10, (global half *)memory);
  CHECK(memory[10] == 0xBC013C00 && vload_half(20, (global half *)memory) == 1 && vloada_half3(5, (global half *)memory).x == 1);

  CHECK(dot_4x8packed_ss_int(0x80808080 + zero, 0x80808080) == 65536 && dot_4x8packed_uu_uint(zero - 1, -1) == 260100);
  CHECK(dot_4x8packed_su_int(0x80808080 + zero, -1) == -130560 && dot_4x8packed_us_int(0x80808080 + zero, -1) == -512);
  CHECK(dot_acc_sat_4x8packed_su_int(0x80808080 + zero, -1, INT_MIN) == INT_MIN && dot_acc_sat_4x8packed_uu_uint(zero - 1, -1, 0xFFFF0000) == UINT_MAX);
  CHECK(dot((char4)(-1, 2, 3, zero), (char4)2) == 8 && dot((uchar4)255, (uchar4)(zero + 1)) == 1020 && dot((uchar4)200, (char4)(zero - 1)) == -800);
  CHECK(dot_acc_sat((char4)(zero + 1), (char4)1, INT_MAX - 2) == INT_MAX && dot_acc_sat((char4)(zero - 1), (uchar4)200, 5) == -795);
  DONE;
}

// --global 16,4,2 --local 8,4,1
kernel void groups(global int *memory) {
  const int lane = get_sub_group_local_id(), item = get_local_linear_id();
  CHECK(get_work_dim() == 3 && get_global_size(0) == 16 && get_num_groups(2) == 2 && get_local_size(1) == 4 && get_local_size(5) == 1);
  CHECK(get_global_id(0) == get_group_id(0) * 8 + get_local_id(0) && item == get_local_id(1) * 8 + get_local_id(0));
  CHECK(item == get_sub_group_id() * 16 + lane && get_num_sub_groups() == 2 && get_sub_group_size() == 16);

  CHECK(sub_group_broadcast(lane * 1.5f, 4) == 6 && intel_sub_group_broadcast((short2)(lane, -lane), 3).y == -3);
  CHECK(sub_group_shuffle(lane * 2L, 15 - lane) == 30 - 2 * lane && intel_sub_group_shuffle_xor((float16)lane, 5).sF == (lane ^ 5));
  CHECK(intel_sub_group_shuffle_down(lane, lane + 16, 3) == lane + 3 && intel_sub_group_shuffle_up(lane - 16, lane, 3) == lane - 3);
  const int above = sub_group_shuffle_up(lane, 2), below = sub_group_shuffle_down(lane, 2);
  CHECK((lane < 2 || above == lane - 2) && (lane > 13 || below == lane + 2) && sub_group_rotate(lane, 15) == (lane + 15) % 16);
  CHECK(sub_group_reduce_add(lane) == 120 && sub_group_reduce_min(lane - 3) == -3 && sub_group_reduce_min(lane - 3u) == 0);
  CHECK(sub_group_reduce_max((half)-lane) == 0 && sub_group_reduce_add(0.5 * lane) == 60 && intel_sub_group_reduce_add((uchar)(lane + 10)) == 24);
  CHECK(sub_group_scan_inclusive_add(1) == lane + 1 && sub_group_scan_exclusive_add(2.0f) == 2 * lane);
  CHECK(sub_group_scan_exclusive_max(lane) == (lane ? lane - 1 : INT_MIN) && sub_group_scan_exclusive_min(1.0f) == (lane ? 1 : INFINITY));
  CHECK(sub_group_all(lane + 1) && !sub_group_all(lane) && sub_group_any(lane == 9) && !sub_group_any(0));
  CHECK(sub_group_clustered_reduce_add(lane, 4) == lane / 4 * 16 + 6 && sub_group_clustered_reduce_max(lane * 0.5f, 8) == (lane | 7) * 0.5f);
  if (lane % 4 == 1) {
    CHECK(sub_group_clustered_reduce_add(lane, 8) == (lane < 8 ? 6 : 22));
    CHECK(sub_group_non_uniform_reduce_mul(2) == 16 && sub_group_ballot(lane > 1).x == 0x2220);
    CHECK(sub_group_broadcast_first(lane) == 1 && sub_group_elect() == (lane == 1) && sub_group_shuffle_xor(lane, 4) == (lane ^ 4));
  }
  CHECK(sub_group_shuffle_xor(lane, 1) == (lane ^ 1)); // the lanes have come together again
  CHECK(work_group_reduce_add(item) == 496 && work_group_scan_inclusive_max(item ^ 1) == (item | 1));
  CHECK(work_group_broadcast(item, 3, 2) == 19 && work_group_any(item == 31) && !work_group_all(item != 31));

  local ulong wide[2][128];
  intel_sub_group_block_write_ul8(wide[get_sub_group_id()], (ulong8)(0, 16, 32, 48, 64, 80, 96, 112) + item);
  intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
  intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE);
  CHECK(wide[1][100 + lane] == 116 + lane && intel_sub_group_block_read_ul8(wide[0]).s7 == 112 + lane);
  intel_sub_group_block_write_uc2((global uchar *)memory, (uchar2)(lane, 16 + lane));
  CHECK(memory[4] == 0x13121110 && intel_sub_group_block_read_us((global ushort *)memory) == 0x0100 + 0x0202 * lane);
  DONE;
}

// --global 32 --local 32
kernel void atomics(global int *memory) {
  const int item = get_local_id(0);
  local uint lowest;
  global atomic_int *flag = (global atomic_int *)&memory[20];
  if (item == 0) lowest = -1;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_min(&lowest, item + 7);
  atomic_min(&memory[0], -item);
  atomic_inc(&memory[1]);
  atomic_or(&memory[2], 1 << item);
  if (atomic_cmpxchg(&memory[3], 0, 5) == 0) atomic_sub(&memory[4], 2);
  atomic_fetch_add_explicit((global atomic_float *)&memory[5], 0.5f, memory_order_relaxed);
  atomic_fetch_max((global atomic_uint *)&memory[6], item - 1u);
  int seen = 0;
  while (!atomic_compare_exchange_weak((global atomic_int *)&memory[7], &seen, seen + 3)) continue;
  if (item == 31) atomic_store(flag, 1);
  while (!atomic_load(flag)) continue; // the first sub-group must let the second run
  intel_work_group_barrier_arrive(CLK_GLOBAL_MEM_FENCE);
  while (item < 16 && !atomic_load(flag + 1)) continue; // and let it through a barrier at which both have arrived
  intel_work_group_barrier_wait(CLK_GLOBAL_MEM_FENCE);
  atomic_store(flag + 1, 1);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  CHECK(lowest == 7 && memory[0] == -31 && memory[1] == 32 && memory[2] == -1 && memory[3] == 5 && memory[4] == -2);
  CHECK(as_float(memory[5]) == 16 && memory[6] == -1 && memory[7] == 96);
  DONE;
}

// --global 4,5 --local 4,5
kernel void copies(global int *memory) {
  const int item = get_local_linear_id();
  local int column[21];
  local short3 triples[2];
  for (int i = item; i < 64; i += 20) memory[i] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  event_t events[2];
  events[item >> 8] = async_work_group_strided_copy(column, memory + 1, 21, 3, 0);
  events[1] = async_work_group_copy(triples, (global short3 *)memory, 2, 0);
  wait_group_events(2, events);
  CHECK(column[20 - item] == 61 - 3 * item && triples[1].x == 2 && triples[1].z == 3);
  event_t event = 0;
  for (int i = 0; i < 2; i++) event = async_work_group_strided_copy(memory + i, column + 10 * i, 10, 2, event);
  wait_group_events(1, &event);
  CHECK(memory[19 - item] == 1 + 3 * ((19 - item) / 2 + (19 - item) % 2 * 10) && memory[20] == 20);
  DONE;
}

// --global 32 --local 32
kernel void explicit_atomics(global int *memory) {
  const int item = get_local_id(0);
  local atomic_flag lock;
  local atomic_half small;
  local atomic_double real;
  local atomic_long wide;
  local int guarded;
  if (item == 0) atomic_flag_clear(&lock), atomic_store(&small, 0), atomic_init(&real, 0), atomic_init(&wide, 0), guarded = 0;
  work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
  for (bool done = false; !done;)
    if (!atomic_flag_test_and_set_explicit(&lock, memory_order_acquire, memory_scope_work_group)) {
      guarded += 2, done = true;
      atomic_flag_clear_explicit(&lock, memory_order_release, memory_scope_work_group);
    }
  atomic_fetch_sub_explicit(&small, (half)0.25f, memory_order_relaxed, memory_scope_work_group);
  atomic_fetch_max_explicit(&real, item * 0.1, item & 1 ? memory_order_relaxed : memory_order_seq_cst);
  atomic_fetch_min(&wide, -(1L << (item + 20)));
  atomic_fetch_min((global atomic_float *)memory, -1.5f * item);
  atom_dec((global long *)memory + 1);
  atom_xor((global ulong *)memory + 2, 1UL << (item + 16));
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  CHECK(guarded == 64 && atomic_load(&small) == -8 && atomic_load_explicit(&real, memory_order_acquire) == 31 * 0.1 && atomic_load(&wide) == -(1L << 51));
  CHECK(as_float(memory[0]) == -46.5f && ((global long *)memory)[1] == -32 && ((global ulong *)memory)[2] == 0xFFFFFFFF0000);
  if (item != 0) return;
  global atomic_float *object = (global atomic_float *)memory + 8;
  global float *expected = (global float *)memory + 9;
  CHECK(atomic_exchange(object, 2) == 0 && !atomic_compare_exchange_strong(object, expected, 3) && *expected == 2);
  CHECK(atomic_compare_exchange_strong_explicit(object, expected, 3, memory_order_release, memory_order_relaxed) && *expected == 2);
  CHECK(atomic_xchg((global float *)object, 4) == 3);
  DONE;
}

int spaces_of(int *pointer) {
  return (to_global(pointer) != NULL) + 2 * (to_local(pointer) != NULL) + 4 * (to_private(pointer) != NULL);
}

int in_program;

// --global 1
kernel void address_spaces(global int *memory) {
  local int shared[2];
  int own[2] = {5, 6};
  int *pointers[] = {memory + 1, shared + 1, own + 1, &in_program, NULL};
  const int zero = memory[0];
  CHECK(spaces_of(pointers[zero]) == 1 && spaces_of(pointers[zero + 1]) == 2 && spaces_of(pointers[zero + 2]) == 4);
  CHECK(spaces_of(pointers[zero + 3]) == 1 && spaces_of(pointers[zero + 4]) == 0);
  CHECK(get_fence(pointers[zero]) == CLK_GLOBAL_MEM_FENCE && get_fence(pointers[zero + 1]) == CLK_LOCAL_MEM_FENCE);
  *to_global(pointers[zero]) = 7, *to_local(pointers[zero + 1]) = 8;
  CHECK(memory[1] == 7 && shared[1] == 8 && *to_private(pointers[zero + 2]) == 6);

  event_t events[2]; // these stay in memory
  events[1] = async_work_group_copy(shared, memory, 0, 0);
  for (int i = zero; i < 2; i++) events[i] = async_work_group_copy(shared + i, memory + 1, 1, events[1 - i]);
  wait_group_events(2, events);
  CHECK(shared[0] == 7 && shared[1] == 7);
  DONE;
}

// --global 1
kernel void printing(global int *memory) {
  printf("%d %u %5.2f %s %c %#x %ld 100%%\n", -3, -1, 1.5f, "text", 'x', 255, -5000000000L);
  printf("%v4hld %.1v2hlf %v2hhx\n", (int4)(1, -2, 3, 4), (float2)(0.5f, 2), (char2)(-1, 16));
}
