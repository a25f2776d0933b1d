/* The collectives that pass values between work-items: shuffles, broadcasts, reductions, scans and ballots.
 */
#include "kernel/run/collectives.h"
#include <math.h>

void te_expect_uniform(const te_collective *collective, uint32_t first, uint32_t count) {
  const te_work_item *lanes = collective->lanes;
  for (uint32_t operand = first; operand < first + count; operand++) {
    const te_frame_slot *slot = &collective->call_site->operands[operand];
    const uint64_t expected = te_lane_scalar(lanes, slot);
    for (uint32_t i = 1; i < collective->count; i++) {
      if (te_lane_scalar(&lanes[i], slot) == expected) continue;
      te_monitor_report(&collective->worker->monitor,
                        &(te_finding){TE_FINDING_UNEVEN_ARGUMENT, collective->call_site->site,
                                      .uneven_argument = {te_global_id(&lanes[i]), operand + 1}});
      return;
    }
  }
}

static bool takes_part(const te_collective *collective, uint32_t index) {
  return collective->lanes[index].call_site == collective->call_site;
}

static uint32_t first_taking_part(const te_collective *collective) {
  uint32_t first = 0;
  while (!takes_part(collective, first)) first++;
  return first;
}

static void deliver(const te_collective *collective, uint32_t to, const void *value) {
  const te_frame_slot *result = &collective->call_site->result;
  memcpy(collective->lanes[to].frame + result->offset, value, result->bytes);
}

static uint32_t shuffle_source(const te_collective *collective, uint32_t lane) {
  const te_call_site *call_site = collective->call_site;
  const uint32_t given =
      (uint32_t)te_lane_scalar(&collective->lanes[lane], &call_site->operands[call_site->operand_count - 1]);
  switch (call_site->shuffle) {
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
  return first_taking_part(collective);
}

bool te_run_shuffle(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  collective->worker->counts.exchanges++;
  for (uint32_t lane = 0; lane < collective->count; lane++) {
    if (!takes_part(collective, lane)) continue;
    uint32_t source = shuffle_source(collective, lane), operand = 0;
    /* Intel's shuffles up and down take two values, as if from two sub-groups side by side. */
    if (call_site->operand_count == 3) {
      if (call_site->shuffle == TE_SHUFFLE_UP) source += TE_SUBGROUP_SIZE;
      operand = source >= TE_SUBGROUP_SIZE;
      source -= operand * TE_SUBGROUP_SIZE;
    }
    /* The value from beyond the sub-group is undefined, but scans ask for it and then ignore it. */
    if (source >= collective->count) source = lane;
    if (!takes_part(collective, source))
      return te_worker_stop(collective->worker,
                            &(te_finding){TE_FINDING_ABSENT_SOURCE, call_site->site,
                                          .absent_source = {te_global_id(&collective->lanes[lane]), source}});
    deliver(collective, lane, collective->lanes[source].frame + call_site->operands[operand].offset);
  }
  return true;
}

bool te_run_broadcast(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  collective->worker->counts.exchanges++;
  te_expect_uniform(collective, 1, call_site->operand_count - 1);
  uint64_t id[3] = {0};
  for (uint32_t i = 1; i < call_site->operand_count; i++)
    id[i - 1] = te_lane_scalar(collective->lanes, &call_site->operands[i]);
  const te_work_item *source = &collective->lanes[id[0] < collective->count ? id[0] : 0];
  if (call_site->scope == TE_SCOPE_WORK_GROUP)
    for (const te_work_item *lane = collective->lanes; lane < collective->lanes + collective->count; lane++)
      if (lane->local_id[0] == id[0] && lane->local_id[1] == id[1] && lane->local_id[2] == id[2])
        source = lane;
  for (uint32_t i = 0; i < collective->count; i++)
    deliver(collective, i, source->frame + call_site->operands[0].offset);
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
static void reduce(const te_collective *collective, uint32_t from, uint32_t to) {
  const te_call_site *call_site = collective->call_site;
  const te_frame_slot *operand = &call_site->operands[0];
  const te_scan scan = call_site->reduction.scan;
  uint64_t total = identity(call_site->reduction.combiner, operand->type);
  bool first = true;
  for (uint32_t i = from; i < to; i++) {
    if (!takes_part(collective, i)) continue;
    const uint64_t value = te_lane_scalar(&collective->lanes[i], operand);
    if (scan == TE_SCAN_EXCLUSIVE) deliver(collective, i, &total);
    total = first ? value : combine(call_site->reduction.combiner, operand->type, total, value);
    first = false;
    if (scan == TE_SCAN_INCLUSIVE) deliver(collective, i, &total);
  }
  for (uint32_t i = from; scan == TE_SCAN_NONE && i < to; i++)
    if (takes_part(collective, i)) deliver(collective, i, &total);
}

/* A second operand is the size of a cluster. OpenCL leaves one that is 0 or too large undefined. */
bool te_run_reduction(const te_collective *collective) {
  const uint32_t count = collective->count;
  uint64_t size = count;
  if (collective->call_site->operand_count == 2)
    size = te_lane_scalar(&collective->lanes[first_taking_part(collective)],
                          &collective->call_site->operands[1]);
  const uint32_t cluster = size == 0 || size > count ? count : (uint32_t)size;
  collective->worker->counts.exchanges++;
  for (uint32_t from = 0; from < count; from += cluster)
    reduce(collective, from, count - from < cluster ? count : from + cluster);
  return true;
}

bool te_run_ballot(const te_collective *collective) {
  uint32_t ballot[4] = {0};
  collective->worker->counts.exchanges++;
  for (uint32_t i = 0; i < collective->count; i++)
    if (takes_part(collective, i) && te_lane_scalar(&collective->lanes[i], collective->call_site->operands))
      ballot[0] |= 1U << i;
  for (uint32_t i = 0; i < collective->count; i++)
    if (takes_part(collective, i)) deliver(collective, i, ballot);
  return true;
}
