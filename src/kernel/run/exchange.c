/* The collectives that pass values between work-items: shuffles, broadcasts, reductions, scans and ballots.
 */
#include "kernel/run/collectives.h"
#include "kernel/run/schedule.h"
#include <math.h>

static te_finding divergence(const te_meeting *meeting, const te_lane *lane, te_divergence variant,
                             uint64_t value) {
  return te_lane_finding(lane, TE_FINDING_DIVERGENT_COLLECTIVE, variant, meeting->point->site,
                         (uint64_t[4]){value});
}

void te_expect_uniform(const te_meeting *meeting, uint32_t first, uint32_t count) {
  const te_lane *lanes = meeting->lanes;
  for (uint32_t operand = first; operand < first + count; operand++) {
    const te_slot *slot = &meeting->point->operands[operand];
    const uint64_t expected = te_lane_scalar(lanes, slot);
    for (uint32_t i = 1; i < meeting->count; i++) {
      if (te_lane_scalar(&lanes[i], slot) == expected) continue;
      const te_finding finding = divergence(meeting, &lanes[i], TE_DIVERGENT_ARGUMENT, operand + 1);
      te_findings_add(&meeting->device->findings, &finding);
      return;
    }
  }
}

static bool takes_part(const te_meeting *meeting, uint32_t index) {
  return meeting->lanes[index].point == meeting->point;
}

static uint32_t first_taking_part(const te_meeting *meeting) {
  uint32_t first = 0;
  while (!takes_part(meeting, first)) first++;
  return first;
}

static void deliver(const te_meeting *meeting, uint32_t to, const void *value) {
  const te_slot *result = &meeting->point->result;
  memcpy(meeting->lanes[to].frame + result->offset, value, result->bytes);
}

static uint32_t shuffle_source(const te_meeting *meeting, uint32_t lane) {
  const te_point *point = meeting->point;
  const uint32_t given =
      (uint32_t)te_lane_scalar(&meeting->lanes[lane], &point->operands[point->operand_count - 1]);
  switch (point->shuffle) {
  case TE_SHUFFLE_INDEX:
    return given;
  case TE_SHUFFLE_XOR:
    return lane ^ given;
  case TE_SHUFFLE_UP:
    return lane - given;
  case TE_SHUFFLE_DOWN:
    return lane + given;
  case TE_SHUFFLE_ROTATE:
    return (lane + given) % TE_SUBGROUP_SIZE;
  case TE_SHUFFLE_FIRST:
    break;
  }
  return first_taking_part(meeting);
}

bool te_meet_shuffle(const te_meeting *meeting) {
  const te_point *point = meeting->point;
  meeting->device->counts.exchanges++;
  for (uint32_t lane = 0; lane < meeting->count; lane++) {
    if (!takes_part(meeting, lane)) continue;
    uint32_t source = shuffle_source(meeting, lane), operand = 0;
    /* Intel's shuffles up and down take two values, as if from two sub-groups side by side. */
    if (point->operand_count == 3) {
      if (point->shuffle == TE_SHUFFLE_UP) source += TE_SUBGROUP_SIZE;
      operand = source >= TE_SUBGROUP_SIZE;
      source -= operand * TE_SUBGROUP_SIZE;
    }
    /* The value from beyond the sub-group is undefined, but scans ask for it and then ignore it. */
    if (source >= meeting->count) source = lane;
    if (!takes_part(meeting, source)) {
      const te_finding finding = divergence(meeting, &meeting->lanes[lane], TE_DIVERGENT_SOURCE, source);
      return te_device_stop(meeting->device, &finding);
    }
    deliver(meeting, lane, meeting->lanes[source].frame + point->operands[operand].offset);
  }
  return true;
}

bool te_meet_broadcast(const te_meeting *meeting) {
  const te_point *point = meeting->point;
  meeting->device->counts.exchanges++;
  te_expect_uniform(meeting, 1, point->operand_count - 1);
  uint64_t id[3] = {0};
  for (uint32_t i = 1; i < point->operand_count; i++)
    id[i - 1] = te_lane_scalar(meeting->lanes, &point->operands[i]);
  const te_lane *source = &meeting->lanes[id[0] < meeting->count ? id[0] : 0];
  if (point->scope == TE_SCOPE_WORK_GROUP)
    for (const te_lane *lane = meeting->lanes; lane < meeting->lanes + meeting->count; lane++)
      if (lane->local_id[0] == id[0] && lane->local_id[1] == id[1] && lane->local_id[2] == id[2])
        source = lane;
  for (uint32_t i = 0; i < meeting->count; i++)
    deliver(meeting, i, source->frame + point->operands[0].offset);
  return true;
}

static double to_double(tileemu_type type, uint64_t bits) {
  if (type != TILEEMU_F32) return te_to_double(type, bits);
  float single;
  memcpy(&single, &bits, sizeof single);
  return single;
}

static uint64_t from_double(tileemu_type type, double value) {
  const float single = (float)value;
  uint64_t bits = 0;
  if (type == TILEEMU_F32) {
    memcpy(&bits, &single, sizeof single);
    return bits;
  }
  memcpy(&bits, &value, sizeof value);
  return type == TILEEMU_F64 ? bits : te_convert(type, TILEEMU_F64, bits);
}

/* A double has over twice the digits of the narrower types, so rounding twice gives their own sum or product.
 */
static uint64_t combine_floats(te_combiner combiner, tileemu_type type, uint64_t left, uint64_t right) {
  const double a = to_double(type, left), b = to_double(type, right);
  switch (combiner) {
  case TE_COMBINE_MUL:
    return from_double(type, a * b);
  case TE_COMBINE_MIN:
    return b < a || isnan(a) ? right : left;
  case TE_COMBINE_MAX:
    return b > a || isnan(a) ? right : left;
  default:
    return from_double(type, a + b);
  }
}

static uint64_t combine(te_combiner combiner, tileemu_type type, uint64_t a, uint64_t b) {
  if (te_types[type].type_class == TE_FLOAT) return combine_floats(combiner, type, a, b);
  const bool less =
      te_types[type].type_class == TE_SIGNED ? te_integer_value(type, a) < te_integer_value(type, b) : a < b;
  switch (combiner) {
  case TE_COMBINE_ADD:
    return a + b;
  case TE_COMBINE_MUL:
    return a * b;
  case TE_COMBINE_MIN:
    return less ? a : b;
  case TE_COMBINE_MAX:
    return less ? b : a;
  case TE_COMBINE_AND:
    return a & b;
  case TE_COMBINE_OR:
    return a | b;
  case TE_COMBINE_XOR:
    return a ^ b;
  }
  return 0;
}

static uint64_t identity(te_combiner combiner, tileemu_type type) {
  const te_type_info *info = &te_types[type];
  const uint64_t ones = UINT64_MAX >> (64 - info->bits), greatest = ones >> (info->type_class == TE_SIGNED);
  const bool is_float = info->type_class == TE_FLOAT;
  switch (combiner) {
  case TE_COMBINE_MUL:
    return is_float ? from_double(type, 1) : 1;
  case TE_COMBINE_MIN:
    return is_float ? from_double(type, INFINITY) : greatest;
  case TE_COMBINE_MAX:
    return is_float ? from_double(type, -INFINITY) : ~greatest;
  case TE_COMBINE_AND:
    return ones;
  default:
    return 0;
  }
}

/* OpenCL leaves the order open. This one is by rising id. */
static void reduce(const te_meeting *meeting, uint32_t from, uint32_t to) {
  const te_point *point = meeting->point;
  const te_slot *operand = &point->operands[0];
  const te_scan scan = point->reduction.scan;
  uint64_t total = identity(point->reduction.combiner, operand->type);
  bool first = true;
  for (uint32_t i = from; i < to; i++) {
    if (!takes_part(meeting, i)) continue;
    const uint64_t value = te_lane_scalar(&meeting->lanes[i], operand);
    if (scan == TE_SCAN_EXCLUSIVE) deliver(meeting, i, &total);
    total = first ? value : combine(point->reduction.combiner, operand->type, total, value);
    first = false;
    if (scan == TE_SCAN_INCLUSIVE) deliver(meeting, i, &total);
  }
  for (uint32_t i = from; scan == TE_SCAN_NONE && i < to; i++)
    if (takes_part(meeting, i)) deliver(meeting, i, &total);
}

/* A second operand is the size of a cluster. OpenCL leaves one that is 0 or too large undefined. */
bool te_meet_reduction(const te_meeting *meeting) {
  const uint32_t count = meeting->count;
  uint64_t size = count;
  if (meeting->point->operand_count == 2)
    size = te_lane_scalar(&meeting->lanes[first_taking_part(meeting)], &meeting->point->operands[1]);
  const uint32_t cluster = size == 0 || size > count ? count : (uint32_t)size;
  meeting->device->counts.exchanges++;
  for (uint32_t from = 0; from < count; from += cluster)
    reduce(meeting, from, count - from < cluster ? count : from + cluster);
  return true;
}

bool te_meet_ballot(const te_meeting *meeting) {
  uint32_t ballot[4] = {0};
  meeting->device->counts.exchanges++;
  for (uint32_t i = 0; i < meeting->count; i++)
    if (takes_part(meeting, i) && te_lane_scalar(&meeting->lanes[i], meeting->point->operands))
      ballot[0] |= 1U << i;
  for (uint32_t i = 0; i < meeting->count; i++)
    if (takes_part(meeting, i)) deliver(meeting, i, ballot);
  return true;
}
