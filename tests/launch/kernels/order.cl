// Kernels whose outcome would depend on the order of their work-groups, if tileemu did not keep one.

// Gives other threads the time to start.
int slowly(int value) {
  volatile int turns = 20000;
  while (turns > 0) turns--;
  return value;
}

kernel void tickets(global int *out) {
  const int ticket = atomic_inc(out + slowly(0));
  out[1 + ticket] = (int)get_global_id(0);
}

// Only the late work-groups race, so the first rounds are kept.
kernel void late_chain(global int *out) {
  const int i = slowly((int)get_global_id(0));
  out[i] = i < 150 ? i : out[i - 1] + 2;
}

kernel void last_writer(global int *out) { out[0] = slowly((int)get_global_id(0)); }

kernel void in_place(global int *out) {
  const int i = slowly((int)get_global_id(0));
  out[i] = out[i] + 3 * i;
}

// Out of order, a work-item would count up from 0 for ever.
kernel void endless_if_early(global int *out) {
  const int i = (int)get_global_id(0), before = i ? out[i - 1] : slowly(slowly(1));
  int steps = 0;
  for (long value = before; value != 1; value += 2) steps++;
  out[i] = 1 + steps;
}

kernel void waits_for_the_one_before(volatile global int *out) {
  const int i = (int)get_global_id(0);
  while (i && !out[i - 1]) continue;
  out[i] = slowly(i + 1);
}

kernel void prints(global int *out) {
  const int i = out[get_global_id(0)] = slowly((int)get_global_id(0));
  if (i % 50 == 49) printf("%d\n", i);
}

kernel void stops_late(global int *out) {
  const int i = slowly((int)get_global_id(0));
  out[i < 120 ? i : 1000 + i] = i;
}

kernel void warns_late(global int *out) {
  const int group = slowly((int)get_group_id(0));
  out[get_global_id(0)] = sub_group_broadcast(group, group < 9 ? 0 : get_sub_group_local_id() / 8);
}

kernel void sizes(global int *out) {
  out[get_global_id(0)] = 1000 * get_max_sub_group_size() + sub_group_reduce_add((int)get_sub_group_local_id());
}

typedef struct { char tag; long scale; float bias[2]; } settings;

kernel void structure(global int *out, settings given) {
  given.scale += get_global_id(0);
  out[get_global_id(0)] = given.tag + given.scale * given.bias[get_global_id(0) % 2];
}

kernel void endless(global int *out) {
  out[0] = intel_sub_group_i8_i8_matrix_mad_k32((short)1, (int8)1, 0);
  if (get_global_id(0) == 5) printf("looping\n");
  while (get_global_id(0) == 5) continue;
}
