/* Answers a work-item's questions about its place in the range. */
#include "kernel/run/hooks.h"

/* Without the dispatch's offset. */
static uint64_t position(const te_work_item *lane, uint32_t dimension) {
  const te_worker *worker = lane->worker;
  return (uint64_t)worker->group_id[dimension] * worker->dispatch.local[dimension] +
         lane->local_id[dimension];
}

te_item_id te_global_id(const te_work_item *item) {
  const uint64_t *offset = item->worker->dispatch.offset;
  return (te_item_id){offset[0] + position(item, 0), offset[1] + position(item, 1),
                      offset[2] + position(item, 2)};
}

void te_place_group(const te_dispatch *dispatch, uint64_t number, uint64_t id[3], uint32_t size[3]) {
  for (uint32_t i = 0; i < 3; i++) {
    const uint64_t groups = te_groups_along(dispatch, i);
    id[i] = number % groups;
    number /= groups;
    const uint64_t left = dispatch->global[i] - id[i] * dispatch->local[i];
    size[i] = left < dispatch->local[i] ? (uint32_t)left : dispatch->local[i];
  }
}

te_item_id te_id_in_group(const te_dispatch *dispatch, uint64_t number, uint32_t index) {
  uint64_t id[3];
  uint32_t size[3];
  te_place_group(dispatch, number, id, size);
  for (uint32_t i = 0; i < 3; index /= size[i++])
    id[i] = dispatch->offset[i] + id[i] * dispatch->local[i] + index % size[i];
  return (te_item_id){id[0], id[1], id[2]};
}

uint64_t te_group_count(const te_dispatch *dispatch) {
  const te_uint128 layer = (te_uint128)te_groups_along(dispatch, 0) * te_groups_along(dispatch, 1);
  const te_uint128 all = (layer > UINT64_MAX ? UINT64_MAX : layer) * te_groups_along(dispatch, 2);
  return all > UINT64_MAX ? UINT64_MAX : (uint64_t)all;
}

uint64_t te_item_asks(const te_worker *worker, te_query query, uint32_t dimension) {
  const te_work_item *lane = worker->current;
  const te_dispatch *range = &worker->dispatch;
  if (dimension > 2)
    return query == TE_QUERY_GLOBAL_SIZE || query == TE_QUERY_LOCAL_SIZE ||
           query == TE_QUERY_ENQUEUED_LOCAL_SIZE || query == TE_QUERY_GROUP_COUNT;
  switch (query) {
  case TE_QUERY_GLOBAL_ID:
    return range->offset[dimension] + position(lane, dimension);
  case TE_QUERY_LOCAL_ID:
    return lane->local_id[dimension];
  case TE_QUERY_GROUP_ID:
    return worker->group_id[dimension];
  case TE_QUERY_GLOBAL_SIZE:
    return range->global[dimension];
  case TE_QUERY_LOCAL_SIZE:
    return worker->group_size[dimension];
  case TE_QUERY_ENQUEUED_LOCAL_SIZE:
    return range->local[dimension];
  case TE_QUERY_GROUP_COUNT:
    return te_groups_along(range, dimension);
  case TE_QUERY_GLOBAL_OFFSET:
    return range->offset[dimension];
  case TE_QUERY_DIMENSIONS:
    return range->dimensions;
  case TE_QUERY_GLOBAL_LINEAR_ID:
    return (position(lane, 2) * range->global[1] + position(lane, 1)) * range->global[0] + position(lane, 0);
  case TE_QUERY_LOCAL_LINEAR_ID:
    return lane->index;
  case TE_QUERY_SUB_GROUP_ID:
    return lane->index / range->lanes;
  case TE_QUERY_LANE:
    return lane->lane;
  case TE_QUERY_SUB_GROUP_SIZE:
    return worker->active->count;
  case TE_QUERY_MAX_SUB_GROUP_SIZE:
    return range->lanes;
  case TE_QUERY_SUB_GROUP_COUNT:
    return worker->sub_group_count;
  case TE_QUERY_ENQUEUED_SUB_GROUP_COUNT:
    return (range->local[0] * range->local[1] * range->local[2] + range->lanes - 1) / range->lanes;
  }
  return 0;
}
