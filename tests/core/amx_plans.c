/* Plans against te_step: seeded traces of loops, with faults, give one state, one memory and one set of
 * statistics either way. plans.sh does the same for exec. */
#include "core/amx/amx.h"
#include "core/kernels.h"
#include "trace/binary.h"
#include "trace/replay.h"
#include <fenv.h>
#include <stdlib.h>

enum { DATA = 1 << 20, DATA_BYTES = 1 << 14, CONFIG = 2 << 20, SITES = 48, LOOPS = 120 };
enum { FIRST = TILEEMU_OP_TDPBSSD, MULTIPLIES = TILEEMU_OP_TDPHF8PS - FIRST + 1 };

static te_error error;
static te_kernels kernels[MAX_KERNEL_SETS];
static uint32_t kernel_count;

static void put(te_writer *writer, te_record record) {
  if (!te_writer_put(writer, &record, &error)) ck_abort_msg("%s", error.message);
}

static void put_bytes(te_writer *writer, uint64_t address, const uint8_t *bytes, uint32_t size) {
  put(writer, (te_record){TE_RECORD_WRITE,
                          .data = {.where = {address, 0, 1, size}, .type = TILEEMU_U8, .bytes = bytes}});
}

static void load_config(te_writer *writer, const te_tile_config *config) {
  uint8_t bytes[TE_CONFIG_BYTES];
  te_config_encode(config, bytes);
  put_bytes(writer, CONFIG, bytes, sizeof bytes);
  put(writer, (te_record){TE_RECORD_OP, .op = {TILEEMU_OP_LDTILECFG, 1, .amx = {.address = CONFIG}}});
}

/* tmm0-3 are C, tmm4-5 A and tmm6-7 B. Now and then a shape does not fit, or start_row is not 0. */
static void put_config(te_writer *writer, uint64_t *seed) {
  const bool full = test_below(seed, 2);
  uint8_t sizes[3];
  for (uint32_t i = 0; i < 3; i++) sizes[i] = (uint8_t)(full ? 16 : 1 + test_below(seed, 16));
  te_tile_config config = {.palette = 1, .start_row = test_below(seed, 8) == 0};
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    config.rows[tile] = sizes[tile < 6 ? 0 : 2];
    config.colsb[tile] = (uint16_t)(4 * sizes[tile / 2 == 2 ? 2 : 1]);
  }
  if (test_below(seed, 6) == 0)
    config.colsb[test_below(seed, TE_TILES)] = (uint16_t)(1 + test_below(seed, 64));
  load_config(writer, &config);
}

/* Few addresses, so that stored tiles come back as spills. */
static te_op random_op(uint64_t *seed, te_site site) {
  static const int64_t strides[] = {64, 64, 64, 0, -64, 200};
  static const tileemu_opcode others[] = {TILEEMU_OP_TILELOADD,   TILEEMU_OP_TILELOADD,  TILEEMU_OP_TILELOADD,
                                          TILEEMU_OP_TILELOADDT1, TILEEMU_OP_TILESTORED, TILEEMU_OP_TILEZERO};
  te_op op = {others[test_below(seed, 6)], site, .amx = {.tile = (uint8_t)test_below(seed, TE_TILES)}};
  if (test_below(seed, 3) == 0) {
    op.opcode =
        (tileemu_opcode)(test_below(seed, 2) ? TILEEMU_OP_TDPBF16PS : FIRST + test_below(seed, MULTIPLIES));
    op.amx.tile %= test_below(seed, 16) ? 4 : TE_TILES;
    op.amx.a = (uint8_t)(4 + test_below(seed, 2));
    op.amx.b = (uint8_t)(6 + test_below(seed, 2));
  } else if (op.opcode != TILEEMU_OP_TILEZERO) {
    op.amx.address = DATA + 1024 * (1 + test_below(seed, 4));
    op.amx.stride = strides[test_below(seed, 6)];
    op.amx.address32 = test_below(seed, 64) == 0;
    op.amx.segment_base = op.amx.address32 ? 64 : 0;
  }
  return op;
}

/* A loop often comes again under another configuration or other settings. Some run off the buffer's end. */
static void put_loops(te_writer *writer, uint64_t *seed, tileemu_target target) {
  te_op body[SITES];
  uint32_t length = 0;
  for (uint32_t loop = 0; loop < LOOPS; loop++) {
    const tileemu_numerics numerics = test_below(seed, 4) ? TILEEMU_NUMERICS_SILICON : TILEEMU_NUMERICS_LLVM;
    put(writer, (te_record){TE_RECORD_MACHINE, .machine.settings = {.target = target, .numerics = numerics}});
    if (loop == 0 || test_below(seed, 2)) put_config(writer, seed);
    if (loop == 0 || test_below(seed, 2)) {
      length = 1 + test_below(seed, test_below(seed, 4) ? 10 : SITES);
      for (uint32_t i = 0; i < length; i++) body[i] = random_op(seed, 1 + i);
    }
    const bool is_long =
        length < 10 && test_below(seed, 4) == 0; /* its timing is then not run turn by turn */
    const uint32_t turns = 1 + test_below(seed, is_long ? 40 : 8),
                   step = (is_long ? 64 : 1024) * test_below(seed, 3);
    const te_site later_sites = test_below(seed, 2) * SITES;
    for (uint32_t i = 0; i < turns * length; i++) {
      te_op op = body[i % length];
      op.site += later_sites;
      if (op.amx.address) op.amx.address += i / length * step;
      if (test_below(seed, 200) == 0)
        put(writer, (te_record){TE_RECORD_FAULT, .fault.kind = TILEEMU_FAULT_UD});
      put(writer, (te_record){TE_RECORD_OP, .op = op});
    }
  }
}

static void put_header(te_writer *writer, uint64_t *seed) {
  static uint8_t data[DATA_BYTES];
  for (uint32_t i = 0; i < DATA_BYTES; i++)
    data[i] = (uint8_t)test_random(seed) & (i < DATA_BYTES / 4 ? 0xBB : 0xFF);
  for (uint32_t i = 0; i < 2 * SITES; i++)
    put(writer, (te_record){TE_RECORD_SITE, .site = {"loops", "", i + 1}});
  put(writer, (te_record){TE_RECORD_BUFFER, .buffer = {"data", TILEEMU_U8, DATA, 0, DATA_BYTES, false}});
  put(writer,
      (te_record){TE_RECORD_BUFFER, .buffer = {"config", TILEEMU_U8, CONFIG, 0, TE_CONFIG_BYTES, false}});
  put_bytes(writer, DATA, data, DATA_BYTES);
}

static void finish(te_writer *writer, FILE *stream) {
  ck_assert(te_writer_finish(writer, &error));
  te_writer_destroy(writer);
  fclose(stream);
}

static char *make_trace(uint64_t seed, size_t *size) {
  const tileemu_target target = seed % 5 ? TILEEMU_DMR : TILEEMU_SPR;
  char *bytes;
  FILE *stream = open_memstream(&bytes, size);
  te_writer *writer = te_writer_create(stream, "loops", &error);
  put_header(writer, &seed);
  put_loops(writer, &seed, target);
  finish(writer, stream);
  return bytes;
}

typedef struct side {
  FILE *stream;
  te_source *source;
  te_replay replay;
  te_record record;
} side;

static void open_side(side *s, char *trace, size_t size) {
  s->stream = fmemopen(trace, size, "rb");
  s->source = te_binary_open(s->stream, "loops", &error);
  te_replay_init(&s->replay, &(te_overrides){0}, &TE_DEFAULT_LIMITS, NULL);
}

static void close_side(side *s) {
  te_replay_free(&s->replay);
  s->source->close(s->source);
  fclose(s->stream);
}

/* TE_OUTCOME_ERROR at the end. */
static te_outcome step(side *s) {
  const te_next next = s->source->next(s->source, &s->record, &error);
  if (next == TE_NEXT_END) return TE_OUTCOME_ERROR;
  const te_outcome outcome =
      next == TE_NEXT_RECORD ? te_replay_apply(&s->replay, &s->record, &error) : TE_OUTCOME_ERROR;
  if (outcome == TE_OUTCOME_ERROR) ck_abort_msg("%s", error.message);
  return outcome;
}

static bool same_bytes(const void *x, const void *y, size_t size) {
  return memcmp(x, y, size) == 0;
}

static void compare(const te_replay *x, const te_replay *y, uint64_t ops) {
  const te_amx_state *state = &x->thread->machine.state.amx;
  const char *wrong = NULL;
  if (!same_bytes(state, &y->thread->machine.state.amx,
                  offsetof(te_amx_state, config) + sizeof state->config))
    wrong = "tiles";
  if (!same_bytes(x->guest.buffers[0].bytes, y->guest.buffers[0].bytes, DATA_BYTES)) wrong = "buffers";
  if (!same_bytes(&x->thread->stats, &y->thread->stats, sizeof(te_stats))) wrong = "statistics";
  if (wrong) ck_abort_msg("the %s differ after %llu planned ops", wrong, (unsigned long long)ops);
}

START_TEST(plans_do_what_steps_do) {
  static side sides[2];
  side *planned = &sides[0], *stepped = &sides[1];
  uint64_t seed = (uint64_t)_i, quick = 0;
  size_t size;
  char *trace = make_trace(seed, &size);
  open_side(planned, trace, size);
  open_side(stepped, trace, size);
  fesetround(FE_UPWARD);
  for (te_outcome outcome = TE_OUTCOME_OK; outcome != TE_OUTCOME_ERROR;) {
    if (kernel_count && planned->replay.thread)
      planned->replay.thread->machine.kernels = kernels[(uint32_t)_i % kernel_count];
    const uint64_t most = test_below(&seed, 4) ? UINT64_MAX : test_below(&seed, 20);
    const uint64_t done = te_replay_run_ops(&planned->replay, planned->source, most);
    if (done > most) ck_abort_msg("too many ops ran");
    for (uint64_t i = 0; i < done; i++)
      if (step(stepped) != TE_OUTCOME_OK || stepped->record.kind != TE_RECORD_OP)
        ck_abort_msg("a plan passed a fault");
    if (done) compare(&planned->replay, &stepped->replay, quick += done);
    outcome = step(planned);
    if (step(stepped) != outcome) ck_abort_msg("the outcomes differ");
  }
  volatile float tiny = 0x1p-140F;
  ck_assert_msg(1 + tiny > 1, "the host's floating-point mode has changed");
  fesetround(FE_TONEAREST);
  compare(&planned->replay, &stepped->replay, quick);
  const te_stats *stats = &planned->replay.thread->stats;
  ck_assert(quick > te_stats_instructions(stats) / 2 && stats->faults > 0 && stats->spills.count > 0);
  close_side(planned);
  close_side(stepped);
  free(trace);
}
END_TEST

static uint32_t longest_run;

static void note_run(void *context, const te_planned_op *ops, uint32_t count, uint32_t turns) {
  (void)context, (void)ops;
  if (count * turns > longest_run) longest_run = count * turns;
}

START_TEST(a_loop_is_counted_whole_after_a_turn_that_was_cut_short) {
  enum { TURNS = 50, LENGTH = 4 };
  static side s;
  char *trace;
  size_t size;
  uint64_t seed = 0;
  FILE *stream = open_memstream(&trace, &size);
  te_writer *writer = te_writer_create(stream, "loop", &error);
  put_header(writer, &seed);
  put(writer, (te_record){TE_RECORD_MACHINE, .machine.settings = {.target = TILEEMU_SPR}});
  load_config(writer, &(te_tile_config){.palette = 1, .rows = {1}, .colsb = {4}});
  for (uint32_t i = 0; i < TURNS * LENGTH; i++) {
    if (i == LENGTH + 2) put_bytes(writer, DATA, (const uint8_t[]){1}, 1);
    put(writer,
        (te_record){TE_RECORD_OP, .op = {TILEEMU_OP_TILELOADD, 2 + i % LENGTH, .amx = {.address = DATA}}});
  }
  finish(writer, stream);
  open_side(&s, trace, size);
  while (step(&s) != TE_OUTCOME_ERROR) {
    if (s.replay.thread) s.replay.thread->machine.observer.ran = note_run;
    te_replay_run_ops(&s.replay, s.source, UINT64_MAX);
  }
  ck_assert_uint_ge(longest_run, (TURNS - 4) * LENGTH);
  close_side(&s);
  free(trace);
}
END_TEST

void test_suite(TCase *tests) {
  kernel_count = list_kernels(kernels);
  tcase_add_loop_test(tests, plans_do_what_steps_do, 0, 16);
  tcase_add_test(tests, a_loop_is_counted_whole_after_a_turn_that_was_cut_short);
}
