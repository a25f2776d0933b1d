// The collectives on values of type T, against plain loops over the values that each work-item can work out. -DINTEGER adds
// those for integers, and LEAST and GREATEST are the type's limits. The last sub-group may be short.
#define CHECK(condition) if (!(condition)) printf("line %d fails in work-item %d\n", __LINE__, (int)get_local_id(0))
#define JOIN(a, b) a##b
#define VECTOR(type, size) JOIN(type, size)

// Small enough for exact sums and products in every type, and some are 0.
T value_of(uint item) {
  const uint hash = item * 2654435761u >> 20;
  return hash % 7 == 0 ? 2 : hash % 5 == 0 ? -1 : hash % 23 != 0;
}

typedef enum { ADD, MUL, MIN, MAX, AND, OR, XOR, ALL, ANY, ODD } operation;

// Combines the values of the work-items from `base` on that have their bit in `mask`.
T fold(operation how, uint base, ulong mask) {
  T total = how == MUL || how == ALL ? 1 : how == MIN ? GREATEST : how == MAX ? LEAST : how == AND ? -1 : 0;
  for (; mask; mask >>= 1, base++) {
    const T x = value_of(base);
    if (!(mask & 1)) continue;
    if (how <= MAX) total = how == ADD ? total + x : how == MUL ? total * x : (how == MIN) == (x < total) ? x : total;
#ifdef INTEGER
    else if (how <= XOR) total = how == AND ? total & x : how == OR ? total | x : total ^ x;
#endif
    else total = how == ALL ? total && x : how == ANY ? total || x : !total != !x;
  }
  return total;
}

#define SCANS(prefix, name, how, x, base, mask, own) \
  CHECK(prefix##reduce_##name(x) == fold(how, base, mask)); \
  CHECK(prefix##scan_inclusive_##name(x) == fold(how, base, mask & (2 * own - 1))); \
  CHECK(prefix##scan_exclusive_##name(x) == fold(how, base, mask & (own - 1)))
#define UNIFORM(name, how) \
  SCANS(sub_group_, name, how, x, base, whole, own)
#define NON_UNIFORM(name, how, x) \
  SCANS(sub_group_non_uniform_, name, how, x, base, active, own); \
  CHECK(sub_group_clustered_reduce_##name(x, 4) == fold(how, base, active & 15ul << (lane & ~3)))

kernel void collectives() {
  const uint lane = get_sub_group_local_id(), size = get_sub_group_size(), most = get_max_sub_group_size();
  const uint item = get_local_id(0), base = item - lane;
  const ulong whole = (1ul << size) - 1, own = 1ul << lane, active = whole & 0xB6D5ACE6;
  const T x = value_of(item), tag = item;
  UNIFORM(add, ADD); UNIFORM(min, MIN); UNIFORM(max, MAX);
#ifdef WORK_GROUP
  const ulong everyone = (1ul << get_local_size(0)) - 1;
  SCANS(work_group_, add, ADD, x, 0, everyone, (1ul << item));
  SCANS(work_group_, min, MIN, x, 0, everyone, (1ul << item));
  SCANS(work_group_, max, MAX, x, 0, everyone, (1ul << item));
  CHECK(work_group_broadcast(tag, 19) == 19 && work_group_broadcast(tag, 2, 0, 0) == 2);
#endif

  CHECK(sub_group_broadcast((VECTOR(T, 3))(0, 1, tag), size - 1).z == base + size - 1);
  CHECK(sub_group_shuffle(tag, size - 1 - lane) == base + size - 1 - lane && sub_group_shuffle_xor(tag, 3) == (item ^ 3));
  const T above = sub_group_shuffle_up(tag, 5), below = sub_group_shuffle_down(tag, 5);
  CHECK((lane < 5 || above == item - 5) && (lane + 5 >= size || below == item + 5));
  CHECK(sub_group_clustered_rotate(tag, -1, 4) == (item & ~3) + (item + 3) % 4);
  if (size == most) {
    CHECK(sub_group_rotate(tag, most + 7) == base + (lane + 7) % most);
    CHECK(intel_sub_group_shuffle_down(tag, (T)(tag + most), lane) == item + lane);
    CHECK(intel_sub_group_shuffle_up(tag, (T)(tag + most), 9u) == item + most - 9);
  }

  if (own & active) {
    NON_UNIFORM(add, ADD, x); NON_UNIFORM(mul, MUL, x); NON_UNIFORM(min, MIN, x); NON_UNIFORM(max, MAX, x);
#ifdef INTEGER
    NON_UNIFORM(and, AND, x); NON_UNIFORM(or, OR, x); NON_UNIFORM(xor, XOR, x);
    NON_UNIFORM(logical_and, ALL, (int)x); NON_UNIFORM(logical_or, ANY, (int)x); NON_UNIFORM(logical_xor, ODD, (int)x);
#else
    CHECK(sub_group_non_uniform_all_equal(lane & 2 ? (T)0 : -(T)0) && !sub_group_non_uniform_all_equal((T)NAN));
#endif
    CHECK(sub_group_non_uniform_all_equal((T)(own & active ? 3 : tag)) && !sub_group_non_uniform_all_equal(tag));
    CHECK(sub_group_non_uniform_all(lane) && !sub_group_non_uniform_any(lane == 3) && sub_group_non_uniform_any(lane & 4));
    CHECK(sub_group_non_uniform_broadcast(tag, 5) == base + 5 && sub_group_broadcast_first(tag) == base + 1);
    CHECK(sub_group_elect() == (lane == 1) && all(sub_group_ballot(lane & 1) == (uint4)(active & 0xAAAAAAAA, 0, 0, 0)));
  }

  const uint full = (1ul << most) - 1;
  CHECK(all(get_sub_group_eq_mask() == (uint4)(own, 0, 0, 0)) && get_sub_group_lt_mask().x == own - 1 && get_sub_group_le_mask().x == 2 * own - 1);
  CHECK(all(get_sub_group_ge_mask() == (uint4)(full & -own, 0, 0, 0)) && get_sub_group_gt_mask().x == (full & -2 * own));
  const uint4 mask = (uint4)(0x40F02468, 2, -1, -1);
  CHECK(sub_group_inverse_ballot(mask) == (mask.x >> lane & 1) && sub_group_ballot_bit_extract(mask, lane) == (mask.x >> lane & 1));
  CHECK(sub_group_ballot_bit_count(mask) == (most == 16 ? 5 : 10) && sub_group_ballot_find_lsb(mask) == 3);
  CHECK(sub_group_ballot_find_msb(mask) == (most == 16 ? 13 : 30));
  CHECK(sub_group_ballot_inclusive_scan(mask) == popcount(mask.x & 2 * own - 1) && sub_group_ballot_exclusive_scan(mask) == popcount(mask.x & own - 1));
  if (item == 0) printf("done\n");
}
