// Sums that go round a loop. Every element of A is 1, and every one of B is the lane's number plus 1, so each
// DPAS adds 32 times that to all of a lane's sums. Each work-item writes six int8, which start from its id.
#define MAD(c) intel_sub_group_i8_i8_matrix_mad_k32((short8)0x0101, b, c)

__attribute__((intel_reqd_sub_group_size(16))) kernel void loops(global int8 *out, int turns, int none) {
  const int8 b = (get_sub_group_local_id() + 1) * 0x01010101;
  const int8 start = 1000 * (int)get_global_id(0) + (int8)(0, 1, 2, 3, 4, 5, 6, 7);
  out += 6 * get_global_id(0);

  int8 once = start, twice = start;
  for (int i = 0; i < turns; i++) {
    once = MAD(once);
    twice = MAD(twice);
    barrier(CLK_LOCAL_MEM_FENCE);
    twice = MAD(twice);
  }
  out[0] = once;
  out[1] = twice;

  int8 skipped = start;
  for (int i = 0; i < none; i++) skipped = MAD(skipped);
  out[2] = skipped;

  int8 nested = start;
  for (int i = 0; i < turns; i++) {
    for (int j = 0; j <= i + get_sub_group_id(); j++) nested = MAD(nested);
    nested += 1;
  }
  out[3] = nested;

  int8 watched = start, total = 0;
  for (int i = 0; i < turns; i++) total += watched = MAD(watched);
  out[4] = total;

  int8 newest = start, before = 0;
  for (int i = 0; i < turns; i++) before = newest, newest = MAD(newest);
  out[5] = before;
}
