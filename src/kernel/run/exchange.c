/* The collectives that pass values between work-items: shuffles, broadcasts, reductions, scans and ballots.
 */
#include "kernel/run/collectives.h"
#include <math.h>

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

static uint64_t operand_of(const te_collective *collective, uint32_t lane, uint32_t operand) {
  return te_lane_scalar(&collective->lanes[lane], &collective->call_site->operands[operand]);
}

static void warn(const te_collective *collective, te_finding finding) {
  finding.site = collective->call_site->site;
  te_monitor_report(&collective->worker->monitor, &finding);
}

void te_expect_uniform(const te_collective *collective, uint32_t first, uint32_t count) {
  const uint32_t leader = first_taking_part(collective);
  for (uint32_t operand = first; operand < first + count; operand++) {
    const uint64_t expected = operand_of(collective, leader, operand);
    for (uint32_t i = leader + 1; i < collective->count; i++) {
      if (!takes_part(collective, i) || operand_of(collective, i, operand) == expected) continue;
      warn(collective, (te_finding){TE_FINDING_UNEVEN_ARGUMENT,
                                    .uneven_argument = {te_global_id(&collective->lanes[i]), operand + 1}});
      return;
    }
  }
}

/* The lanes of a cluster, if the call has that operand and it is legal. Otherwise those of a full sub-group.
 */
static uint32_t cluster_size(const te_collective *collective, uint32_t operand) {
  const uint32_t lanes = collective->worker->dispatch.lanes, leader = first_taking_part(collective);
  if (operand >= collective->call_site->operand_count) return lanes;
  te_expect_uniform(collective, operand, 1);
  const uint64_t size = operand_of(collective, leader, operand);
  if (size && size <= lanes && (size & (size - 1)) == 0) return (uint32_t)size;
  warn(collective, (te_finding){TE_FINDING_WRONG_CLUSTER,
                                .wrong_cluster = {te_global_id(&collective->lanes[leader]), size, lanes}});
  return lanes;
}

/* Only the value from a lane that is not there is undefined. The receiver then keeps its own. */
static uint32_t present_source(const te_collective *collective, uint32_t receiver, uint64_t source) {
  if (source < collective->count && takes_part(collective, (uint32_t)source)) return (uint32_t)source;
  warn(collective,
       (te_finding){TE_FINDING_ABSENT_SOURCE, .absent_source = {te_global_id(&collective->lanes[receiver]),
                                                                source, collective->count}});
  return receiver;
}

static void pass_value(const te_collective *collective, uint32_t to, uint32_t from, uint32_t operand) {
  deliver(collective, to, collective->lanes[from].frame + collective->call_site->operands[operand].offset);
}

/* Intel's form takes two values, as if from two sub-groups side by side. A scan asks for lanes beyond either
 * end and ignores what it gets, so that is no mistake. */
static void shift(const te_collective *collective, uint32_t lane) {
  const te_call_site *call_site = collective->call_site;
  const uint32_t lanes = collective->worker->dispatch.lanes, last = call_site->operand_count - 1;
  const uint32_t distance = (uint32_t)operand_of(collective, lane, last);
  const bool paired = last == 2;
  uint32_t source = call_site->shuffle == TE_SHUFFLE_UP ? lane + paired * lanes - distance : lane + distance;
  const uint32_t operand = paired && source >= lanes;
  source -= operand * lanes;
  pass_value(collective, lane, source < collective->count ? present_source(collective, lane, source) : lane,
             operand);
}

static void rotate(const te_collective *collective) {
  te_expect_uniform(collective, 1, 1);
  const uint32_t within = cluster_size(collective, 2) - 1;
  const uint32_t distance = (uint32_t)operand_of(collective, first_taking_part(collective), 1);
  for (uint32_t lane = 0; lane < collective->count; lane++)
    if (takes_part(collective, lane))
      pass_value(collective, lane,
                 present_source(collective, lane, (lane & ~within) | ((lane + distance) & within)), 0);
}

bool te_run_shuffle(const te_collective *collective) {
  const te_shuffle shuffle = collective->call_site->shuffle;
  collective->worker->counts.exchanges++;
  if (shuffle == TE_SHUFFLE_ROTATE) {
    rotate(collective);
    return true;
  }
  const uint32_t leader = first_taking_part(collective);
  for (uint32_t lane = leader; lane < collective->count; lane++) {
    if (!takes_part(collective, lane)) continue;
    if (shuffle == TE_SHUFFLE_UP || shuffle == TE_SHUFFLE_DOWN) {
      shift(collective, lane);
    } else {
      const uint64_t source = shuffle == TE_SHUFFLE_FIRST
                                  ? leader
                                  : operand_of(collective, lane, 1) ^ (shuffle == TE_SHUFFLE_XOR ? lane : 0);
      pass_value(collective, lane, present_source(collective, lane, source), 0);
    }
  }
  return true;
}

/* The index of the work-item with the local id that the first names; its own, if there is none. */
static uint32_t source_in_work_group(const te_collective *collective) {
  const uint32_t *last = collective->lanes[collective->count - 1].local_id;
  te_absent_local_id_finding asked = {te_global_id(collective->lanes),
                                      .size = {last[0] + 1, last[1] + 1, last[2] + 1}};
  for (uint32_t i = 1; i < collective->call_site->operand_count; i++)
    asked.id[i - 1] = operand_of(collective, 0, i);
  if (asked.id[0] <= last[0] && asked.id[1] <= last[1] && asked.id[2] <= last[2])
    return (uint32_t)((asked.id[2] * asked.size[1] + asked.id[1]) * asked.size[0] + asked.id[0]);
  warn(collective, (te_finding){TE_FINDING_ABSENT_LOCAL_ID, .absent_local_id = asked});
  return 0;
}

bool te_run_broadcast(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  collective->worker->counts.exchanges++;
  te_expect_uniform(collective, 1, call_site->operand_count - 1);
  const uint32_t leader = first_taking_part(collective);
  const uint32_t source = call_site->scope == TE_SCOPE_WORK_GROUP
                              ? source_in_work_group(collective)
                              : present_source(collective, leader, operand_of(collective, leader, 1));
  for (uint32_t i = leader; i < collective->count; i++)
    if (takes_part(collective, i)) pass_value(collective, i, source, 0);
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

static uint64_t component_of(const te_collective *collective, uint32_t lane, uint32_t component) {
  const te_frame_slot *operand = collective->call_site->operands;
  return te_element_get(operand->type, collective->lanes[lane].frame + operand->offset, component);
}

static void deliver_component(const te_collective *collective, uint32_t to, uint32_t component,
                              uint64_t bits) {
  const te_frame_slot *result = &collective->call_site->result;
  te_element_set(result->type, collective->lanes[to].frame + result->offset, component, bits);
}

/* OpenCL leaves the order open. This one is by rising id. */
static void reduce(const te_collective *collective, uint32_t from, uint32_t to, uint32_t component) {
  const te_call_site *call_site = collective->call_site;
  const tileemu_type type = call_site->operands[0].type;
  const te_scan scan = call_site->reduction.scan;
  uint64_t total = identity(call_site->reduction.combiner, type);
  bool first = true;
  for (uint32_t i = from; i < to; i++) {
    if (!takes_part(collective, i)) continue;
    const uint64_t value = component_of(collective, i, component);
    if (scan == TE_SCAN_EXCLUSIVE) deliver_component(collective, i, component, total);
    total = first ? value : combine(call_site->reduction.combiner, type, total, value);
    first = false;
    if (scan == TE_SCAN_INCLUSIVE) deliver_component(collective, i, component, total);
  }
  for (uint32_t i = from; scan == TE_SCAN_NONE && i < to; i++)
    if (takes_part(collective, i)) deliver_component(collective, i, component, total);
}

/* A second operand is the size of a cluster. */
bool te_run_reduction(const te_collective *collective) {
  const uint32_t count = collective->count;
  const uint32_t cluster = collective->call_site->operand_count == 2 ? cluster_size(collective, 1) : count;
  collective->worker->counts.exchanges++;
  for (uint32_t component = 0; component < collective->call_site->result.components; component++)
    for (uint32_t from = 0; from < count; from += cluster)
      reduce(collective, from, count - from < cluster ? count : from + cluster, component);
  return true;
}

/* Floats compare as numbers: the two zeros are equal, and a NaN is equal to nothing. */
bool te_run_all_equal(const te_collective *collective) {
  const te_frame_slot *operand = collective->call_site->operands;
  const uint32_t leader = first_taking_part(collective);
  int32_t equal = true;
  collective->worker->counts.exchanges++;
  for (uint32_t i = leader; i < collective->count; i++)
    for (uint32_t component = 0; takes_part(collective, i) && component < operand->components; component++) {
      const uint64_t a = component_of(collective, leader, component),
                     b = component_of(collective, i, component);
      equal &= te_types[operand->type].type_class == TE_FLOAT
                   ? to_double(operand->type, a) == to_double(operand->type, b)
                   : a == b;
    }
  for (uint32_t i = leader; i < collective->count; i++)
    if (takes_part(collective, i)) deliver(collective, i, &equal);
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
