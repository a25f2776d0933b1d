/* Finds, decodes and runs stretches. */
#include "trace/stretch.h"

/* Sole tiles must be settled at the end, which only a long run makes up for. */
enum { KEY_BYTES = sizeof(uint64_t), LONG_RUN = 16 };

/* Of the record that starts `offset` bytes on. */
static inline bool may_be_planned(const te_codec *codec, uint32_t offset) {
  const uint8_t *at = codec->at + offset;
  return codec->end - at >= KEY_BYTES && at[0] == TE_RECORD_OP && te_opcode_valid(at[1]) &&
         te_can_be_planned((tileemu_opcode)at[1]);
}

/* A stretch ends where the sites go back, as they do at the end of a loop. */
__attribute__((noinline)) static void decode(te_stretch *stretch, const te_codec *codec,
                                             te_machine *machine) {
  te_codec cursor = {.at = codec->at, .end = codec->end, .site = codec->site};
  te_tile_plan *plan = &stretch->plan;
  te_plan_start(plan, machine);
  stretch->site_before = codec->site;
  stretch->size = 0;
  te_record record;
  for (uint32_t i = 0; may_be_planned(&cursor, 0) && te_code_record(&cursor, &record); i++) {
    const te_op *op = &record.op;
    if (cursor.at - codec->at > TE_STRETCH_BYTES || (i > 0 && op->site < plan->ops[i - 1].site) ||
        !te_plan_add(plan, machine, op))
      break;
    stretch->size = stretch->ends[i] = (uint16_t)(cursor.at - codec->at);
    stretch->moves[i].step = op->amx.address;
    stretch->moves[i].stride = op->amx.stride;
    cursor.tile_address[op->amx.tile] = 0;
  }
  stretch->may_grow = !may_be_planned(codec, stretch->size);
  memcpy(stretch->bytes, codec->at, stretch->size);
}

static inline bool comes_next(const te_stretch *stretch, const te_codec *codec) {
  return stretch->size <= codec->end - codec->at && stretch->site_before == codec->site &&
         memcmp(stretch->bytes, codec->at, stretch->size) == 0;
}

static const te_stretch *find(te_stretches *stretches, const te_codec *codec, te_machine *machine) {
  uint64_t key;
  memcpy(&key, codec->at, sizeof key);
  te_stretch *stretch = &stretches->items[((key + codec->site) * 0x9E3779B97F4A7C15 >> 56) % TE_STRETCHES];
  if (stretch->size == 0 || !comes_next(stretch, codec) || !te_plan_fits(&stretch->plan, machine) ||
      (stretch->may_grow && may_be_planned(codec, stretch->size)))
    decode(stretch, codec, machine);
  return stretch;
}

/* Leaves the codec as if it had read the ops that ran. */
static inline uint32_t run_turn(const te_stretch *stretch, te_codec *codec, te_machine *machine,
                                uint32_t count, bool sole) {
  const te_planned_op *ops = stretch->plan.ops;
  uint32_t done = 0;
  for (; done < count; done++) {
    const te_planned_op *op = &ops[done];
    if (!te_planned_op_moves(op)) {
      te_plan_compute(machine, op);
      continue;
    }
    const te_footprint rows = te_planned_rows(op, codec->tile_address[op->tile] + stretch->moves[done].step,
                                              stretch->moves[done].stride);
    uint8_t *host = te_plan_map(machine, op, &rows);
    if (!host) break;
    te_plan_move(machine, op, &rows, host, sole);
    codec->tile_address[op->tile] = rows.address;
  }
  if (done == 0) return 0;
  codec->at += stretch->ends[done - 1];
  codec->site = ops[done - 1].site;
  return done;
}

/* Runs a stretch for as long as it repeats, and takes its ops from `*left`. False if it stops part way. */
static bool run(const te_stretch *stretch, te_codec *codec, te_machine *machine, uint64_t *left,
                uint64_t most) {
  const uint32_t count = stretch->plan.count;
  uint32_t turns = 0, done;
  do {
    done =
        run_turn(stretch, codec, machine, count < *left ? count : (uint32_t)*left, most - *left >= LONG_RUN);
    *left -= done;
  } while (done == count && ++turns < machine->observer.most_turns && comes_next(stretch, codec));
  te_plan_finish(&stretch->plan, machine, turns, done == count ? 0 : done);
  return done == count;
}

uint64_t te_run_stretches(te_stretches *stretches, te_codec *codec, te_machine *machine, uint64_t most) {
  uint64_t left = most;
  uint32_t mode = 0;
  bool in_mode = false;
  while (left && may_be_planned(codec, 0)) {
    const te_stretch *stretch = find(stretches, codec, machine);
    if (stretch->plan.count == 0) break;
    if (stretch->plan.has_floats && !in_mode) {
      mode = te_amx_enter_mode();
      in_mode = true;
    }
    if (!run(stretch, codec, machine, &left, most)) break;
  }
  if (in_mode) te_amx_leave_mode(mode);
  te_machine_settle(machine);
  return most - left;
}
