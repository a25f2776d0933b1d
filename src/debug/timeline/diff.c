/* Compares two traces thread by thread, since threads interleave differently from run to run. One pass hashes
 * what each instruction did; only where hashes differ does it go back and look. */
#include "debug/timeline/effect.h"
#include "text/print.h"
#include <inttypes.h>

/* Beyond this many threads that have no twin, they are paired in order rather than by likeness. */
enum { MAX_RIVALS = 256 };

typedef struct step {
  uint64_t number, hash;
} step;

typedef struct stream {
  uint32_t thread;
  TE_LIST(step) steps;
  uint64_t hash; /* of all its steps */
  struct stream *partner;
} stream;

typedef TE_LIST(stream) streams;

typedef struct comparison {
  te_timeline *const *timelines;
  const te_diff_options *options;
  streams sides[2];
  uint64_t compared, worst_ulp;
  /* The earliest difference so far: one of the two streams may be NULL, or too short. */
  const stream *parted[2];
  uint64_t index, rank;
} comparison;

static stream *stream_of(streams *side, te_map *indices, uint32_t thread) {
  const uint64_t index = te_map_get(indices, thread).number;
  if (index) return &side->items[index - 1];
  if (!TE_LIST_ADD(*side, (stream){.thread = thread}) ||
      !te_map_put(indices, thread, (te_map_value){.number = side->count}))
    return NULL;
  return &side->items[side->count - 1];
}

static bool hash_steps(te_timeline *timeline, uint32_t only, streams *side, te_error *error) {
  te_map indices = {0};
  te_effect effect;
  bool has_memory = true;
  for (uint64_t number = 1; has_memory && te_timeline_seek(timeline, te_after(number)); number++) {
    const uint32_t thread = te_timeline_instruction(timeline, number)->thread;
    if (only && thread != only) continue;
    te_effect_take(timeline, &effect);
    const step taken = {number, te_effect_hash(&effect)};
    stream *own = stream_of(side, &indices, thread);
    has_memory = own && TE_LIST_ADD(own->steps, taken);
    if (own) own->hash = te_hash(own->hash, taken.hash);
  }
  te_map_free(&indices);
  if (timeline->broken || timeline->cut_short) return TE_FAIL(error, "%s", timeline->error.message);
  if (only && !side->count)
    return TE_FAIL(error, "%s: there is no thread %" PRIu32, timeline->trace.name, only);
  return has_memory || TE_FAIL(error, "%s: out of memory", timeline->trace.name);
}

static void pair(stream *first, stream *second) {
  first->partner = second;
  second->partner = first;
}

static int by_hash(const void *left, const void *right) {
  const stream *a = left, *b = right;
  if (a->hash != b->hash) return a->hash < b->hash ? -1 : 1;
  return (a->thread > b->thread) - (a->thread < b->thread);
}

static int by_thread(const void *left, const void *right) {
  const stream *a = left, *b = right;
  return (a->thread > b->thread) - (a->thread < b->thread);
}

static void sort(streams *side, int (*compare)(const void *, const void *)) {
  if (side->count) qsort(side->items, side->count, sizeof *side->items, compare);
}

/* Threads that did exactly the same need no closer look, whatever their numbers. */
static void drop_twins(comparison *both) {
  streams *first = &both->sides[0], *second = &both->sides[1];
  sort(first, by_hash);
  sort(second, by_hash);
  uint64_t i = 0, j = 0, kept[2] = {0, 0};
  while (i < first->count || j < second->count) {
    if (j == second->count || (i < first->count && first->items[i].hash < second->items[j].hash)) {
      first->items[kept[0]++] = first->items[i++];
    } else if (i == first->count || first->items[i].hash != second->items[j].hash) {
      second->items[kept[1]++] = second->items[j++];
    } else {
      both->compared += first->items[i].steps.count;
      free(first->items[i++].steps.items);
      free(second->items[j++].steps.items);
    }
  }
  first->count = kept[0];
  second->count = kept[1];
  sort(first, by_thread);
  sort(second, by_thread);
}

static uint64_t likeness(const stream *first, const stream *second) {
  uint64_t same = 0;
  for (uint64_t i = 0; i < first->steps.count && i < second->steps.count; i++)
    same += first->steps.items[i].hash == second->steps.items[i].hash;
  return same;
}

/* Threads are numbered as they first use the unit, which can be a race. */
static void pair_the_rest(streams *first, streams *second) {
  for (uint64_t i = 0; i < first->count && i < second->count; i++) {
    stream *best = second->count > MAX_RIVALS ? &second->items[i] : NULL;
    for (uint64_t j = 0, most = 0; j < second->count && second->count <= MAX_RIVALS; j++) {
      if (second->items[j].partner) continue;
      const uint64_t same = likeness(&first->items[i], &second->items[j]);
      if (best && same <= most) continue;
      best = &second->items[j];
      most = same;
    }
    if (best) pair(&first->items[i], best);
  }
}

static uint64_t number_in(const stream *own, uint64_t index) {
  return own && index < own->steps.count ? own->steps.items[index].number : 0;
}

/* Differences are ranked by their place in the first trace; what it lacks comes after all that it has. */
static void compare_streams(comparison *both, const stream *first, const stream *second) {
  for (uint64_t index = 0;; index++) {
    const uint64_t numbers[2] = {number_in(first, index), number_in(second, index)};
    const uint64_t rank = numbers[0] ? numbers[0] : both->timelines[0]->instructions.count + numbers[1];
    if ((!numbers[0] && !numbers[1]) || rank >= both->rank) return;
    if (!numbers[0] || !numbers[1] ||
        (first->steps.items[index].hash != second->steps.items[index].hash &&
         !te_effects_agree(both->timelines, numbers, both->options, NULL, &both->worst_ulp))) {
      both->parted[0] = first;
      both->parted[1] = second;
      both->index = index;
      both->rank = rank;
      return;
    }
    both->compared++;
  }
}

static void print_side(const comparison *both, uint32_t side, FILE *out) {
  te_timeline *timeline = both->timelines[side];
  const stream *own = both->parted[side];
  const uint64_t number = number_in(own, both->index);
  if (number) {
    te_timeline_seek(timeline, te_after(number));
    te_print_site(out, &timeline->replay.results.scene, timeline->op.op.site);
    fprintf(out, ": #%" PRIu64 " ", number);
    te_print_op(out, &timeline->op.op, timeline->replay.results.scene.guest);
  } else {
    te_print_safe(out, timeline->trace.name);
    if (own || !timeline->instructions.count)
      fprintf(out, ": ends after %" PRIu64 " instruction%s", both->index, both->index == 1 ? "" : "s");
    else
      fputs(": has no such thread", out);
  }
  if (own && timeline->threads.count > 1) fprintf(out, " (thread %" PRIu32 ")", own->thread);
  fputc('\n', out);
}

static void print_verdict(comparison *both, FILE *out) {
  if (both->rank == UINT64_MAX) {
    fprintf(out, "No difference in %" PRIu64 " instruction%s", both->compared,
            both->compared == 1 ? "" : "s");
    if (both->worst_ulp) fprintf(out, ", beyond %" PRIu64 " ulp at most", both->worst_ulp);
    fputs(".\n", out);
    return;
  }
  te_print_safe(out, both->timelines[0]->trace.name);
  fputs(" and ", out);
  te_print_safe(out, both->timelines[1]->trace.name);
  fprintf(out, " differ at instruction %" PRIu64 "%s:\n", both->index + 1,
          both->timelines[0]->threads.count > 1 || both->timelines[1]->threads.count > 1 ? " of a thread"
                                                                                         : "");
  print_side(both, 0, out);
  print_side(both, 1, out);
  const uint64_t numbers[2] = {number_in(both->parted[0], both->index),
                               number_in(both->parted[1], both->index)};
  if (numbers[0] && numbers[1])
    te_effects_agree(both->timelines, numbers, both->options, out, &both->worst_ulp);
}

static te_diff_result compare_traces(comparison *both, FILE *out, te_error *error) {
  streams *first = &both->sides[0], *second = &both->sides[1];
  for (uint32_t side = 0; side < 2; side++)
    if (!hash_steps(both->timelines[side], both->options->threads[side], &both->sides[side], error))
      return TE_DIFF_ERROR;
  drop_twins(both);
  pair_the_rest(first, second);
  for (uint64_t i = 0; i < first->count; i++)
    compare_streams(both, &first->items[i], first->items[i].partner);
  for (uint64_t i = 0; i < second->count; i++)
    if (!second->items[i].partner) compare_streams(both, NULL, &second->items[i]);
  for (uint32_t side = 0; side < 2; side++)
    if (both->timelines[side]->broken) {
      *error = both->timelines[side]->error;
      return TE_DIFF_ERROR;
    }
  if (out) print_verdict(both, out);
  return both->rank == UINT64_MAX ? TE_DIFF_SAME : TE_DIFF_DIFFERENT;
}

te_diff_result te_diff(te_timeline *const timelines[2], const te_diff_options *options, FILE *out,
                       te_error *error) {
  comparison both = {.timelines = timelines, .options = options, .rank = UINT64_MAX};
  const te_diff_result result = compare_traces(&both, out, error);
  for (uint32_t side = 0; side < 2; side++) {
    for (uint64_t i = 0; i < both.sides[side].count; i++) free(both.sides[side].items[i].steps.items);
    free(both.sides[side].items);
  }
  return result;
}
