/* Charges the ticks in which the multiplier stands idle. */
#include "observe/profile/pipeline.h"

static uint64_t take_until(te_pipeline *pipeline, uint64_t time, uint64_t limit) {
  const uint64_t from = pipeline->settled;
  pipeline->settled = te_later(from, time < limit ? time : limit);
  return pipeline->settled - from;
}

static te_transfer *queued(te_pipeline *pipeline, uint32_t number) {
  return &pipeline->queue[number % TE_PIPELINE_QUEUE];
}

static void charge(te_profile *profile, const te_transfer *transfer, uint64_t ticks) {
  te_costs *costs = &te_profile_row(profile, transfer->site)->costs;
  costs->spent[TE_SPENT_L1 + transfer->level % TE_MEMORY_LEVELS] += ticks;
  if (transfer->is_first_touch) costs->first_touch_ticks += ticks;
}

/* The multiplier has just waited `ticks` for the transfers from `first` to `last`. Those that multiplies have
 * hidden just before them have held them up, so all share the stall in proportion to their lengths. */
static void share_stall(te_pipeline *pipeline, te_profile *profile, uint32_t first, uint32_t last,
                        uint64_t ticks) {
  uint64_t from = pipeline->settled - ticks;
  if (!queued(pipeline, first)->has_stalled) {
    for (uint32_t hidden = 0;
         hidden < TE_PIPELINE_WINDOW && pipeline->tail - first < TE_PIPELINE_QUEUE &&
         !queued(pipeline, first - 1)->has_stalled &&
         queued(pipeline, first - 1)->delivery.end == queued(pipeline, first)->delivery.start;
         hidden++)
      first--;
    from = queued(pipeline, first)->delivery.start;
  }
  const uint64_t whole = pipeline->settled - from;
  uint64_t left = ticks;
  for (; whole && first != last; first++) {
    const te_transfer *earlier = queued(pipeline, first);
    const uint64_t length = earlier->delivery.end - from,
                   share = whole == ticks ? length : ticks * length / whole;
    charge(profile, earlier, share);
    left -= share;
    from = earlier->delivery.end;
  }
  charge(profile, queued(pipeline, last), left);
  queued(pipeline, last)->has_stalled = true;
}

void te_pipeline_settle(te_pipeline *pipeline, te_profile *profile, uint64_t time, te_site waiter) {
  for (; pipeline->settled < time && pipeline->head != pipeline->tail; pipeline->head++) {
    const uint32_t first = pipeline->head;
    const te_transfer *transfer = queued(pipeline, first);
    if (transfer->delivery.end <= pipeline->settled) continue;
    const uint64_t latency = take_until(pipeline, transfer->delivery.start, time);
    if (latency) te_profile_row(profile, transfer->site)->costs.spent[TE_SPENT_LATENCY] += latency;
    /* Transfers that run back to back are one stall. */
    while (transfer->delivery.end < time && pipeline->head + 1 != pipeline->tail &&
           queued(pipeline, pipeline->head + 1)->delivery.start == transfer->delivery.end)
      transfer = queued(pipeline, ++pipeline->head);
    const uint64_t stall = take_until(pipeline, transfer->delivery.end, time);
    if (stall) share_stall(pipeline, profile, first, pipeline->head, stall);
    if (transfer->delivery.end > time) return;
  }
  if (pipeline->settled < time)
    te_profile_row(profile, waiter)->costs.spent[TE_SPENT_LATENCY] += take_until(pipeline, time, time);
}

/* No multiply can start before the earliest time, so all up to there may as well be settled at once. */
void te_pipeline_make_room(te_pipeline *pipeline, te_profile *profile) {
  const te_transfer *oldest = queued(pipeline, pipeline->tail);
  const uint64_t newest = queued(pipeline, pipeline->tail - 1)->delivery.end,
                 earliest = te_pipeline_earliest(pipeline);
  pipeline->head = pipeline->tail - TE_PIPELINE_QUEUE;
  te_pipeline_settle(pipeline, profile, te_later(oldest->delivery.end, earliest < newest ? earliest : newest),
                     oldest->site);
  if (pipeline->tail - pipeline->head == TE_PIPELINE_QUEUE) pipeline->head++;
}

void te_pipeline_finish(const te_pipeline *pipeline, te_profile *profile) {
  if (pipeline->end == 0) return;
  te_pipeline rest = *pipeline;
  if (rest.tail - rest.head > TE_PIPELINE_QUEUE) rest.head = rest.tail;
  te_pipeline_settle(&rest, profile, rest.end, rest.last_site);
  /* A thread that has inherited its configuration has no LDTILECFG of its own. */
  const te_site configurer = rest.config_site ? rest.config_site : rest.last_site;
  if (rest.is_configured) te_profile_row(profile, configurer)->costs.waste[TE_ADVICE_NO_RELEASE].count++;
  profile->threads++;
  profile->longest_thread = te_later(profile->longest_thread, rest.settled);
}
