/* The timeline: wherever it is sent, it holds what a plain replay held there. */
#include "debug/fixture.h"
#include "debug/timeline/effect.h"

enum { INSTRUCTIONS = 700, MOMENTS = 2 * INSTRUCTIONS + 2, THREADS = 4, AREA = 0x10000, AREA_BYTES = 6144 };

typedef enum flavour { AMX_BUFFERS, AMX_THREADS, XE_THREADS, FLAVOURS } flavour;

static void write_values(FILE *out, uint64_t *seed) {
  fputs(" u32 = {", out);
  for (uint32_t i = 0; i < 16; i++) fprintf(out, " 0x%x", (uint32_t)test_random(seed));
  fputs(" }\n", out);
}

static void write_amx(FILE *out, uint64_t *seed, const char *base) {
  const uint32_t tile = test_below(seed, 3), offset = test_below(seed, 1024) * 4,
                 stride = test_below(seed, 3) * 64;
  const uint32_t choice = test_below(seed, 20);
  if (choice < 3) {
    fprintf(out, ".write [%s + %u]", base, offset);
    write_values(out, seed);
  }
  if (choice == 3) fprintf(out, ".expect [%s + %u] u8 = { 0 }\n", base, offset);
  if (choice == 4) fputs(".fault ud\n", out);
  if (choice < 9)
    fprintf(out, "tileloadd tmm%u, [%s + %u], %u\n", choice == 4 ? 7 : tile, base, offset, stride);
  else if (choice < 14)
    fprintf(out, "tilestored [%s + %u], %u, tmm%u\n", base, offset, stride, tile);
  else if (choice < 19)
    fprintf(out, "tdpbssd tmm%u, tmm%u, tmm%u\n", tile, (tile + 1) % 3, (tile + 2) % 3);
  else
    fputs("ldtilecfg [cfg]\n", out);
}

static void write_xe(FILE *out, uint64_t *seed) {
  const uint32_t reg = test_below(seed, 3) * 8, offset = test_below(seed, 64) * 64;
  fprintf(out, ".set r%u", test_below(seed, 24));
  write_values(out, seed);
  switch (test_below(seed, 5)) {
  case 0:
    fprintf(out, "scatter.b32.block slm[%u], r%u, count=64\n", offset, reg);
    break;
  case 1:
    fprintf(out, "gather.b32.block r%u, slm[%u], count=64\n", reg, offset);
    break;
  case 2:
    fprintf(out, "store2d.b32 [%u] width=128 height=16 pitch=128, 8, 4, 8r16x1c, r%u\n", AREA + offset, reg);
    break;
  case 3:
    fprintf(out, "load2d.b32 r%u, [%u] width=128 height=16 pitch=128, 8, 12, 8r16x1c\n", reg, AREA + offset);
    break;
  default:
    fputs("dpas.8x8 r16:s32, r16:s32, r8:s8, r0:s8\n", out);
  }
}

/* Threads end and their numbers come back; buffers are declared half-way. */
static char *random_trace(flavour kind, uint64_t *seed) {
  char *text, base[16];
  size_t size;
  FILE *out = open_memstream(&text, &size);
  bool configured[THREADS + 1] = {false};
  fputs(kind == XE_THREADS ? ".target bmg\n" : ".tilecfg cfg tmm0=16x64 tmm1=16x64 tmm2=16x64\n", out);
  fputs(kind == AMX_BUFFERS ? ".buffer m0 u8 6144 = random 1\n" : ".memory open\n", out);
  for (uint32_t i = 0, thread = 1, buffers = 1; i < INSTRUCTIONS; i++) {
    if (i && kind != AMX_BUFFERS && test_below(seed, 40) == 0) {
      fputs(".exit\n", out);
      configured[thread] = false;
    }
    if (test_below(seed, 12) == 0) fprintf(out, ".thread %u\n", thread = 1 + test_below(seed, THREADS));
    if (kind == AMX_BUFFERS && test_below(seed, 200) == 0)
      fprintf(out, ".buffer m%u u8 6144 = fill 7\n", buffers++);
    snprintf(base, sizeof base, kind == AMX_BUFFERS ? "m%u" : "%u",
             kind == AMX_BUFFERS ? test_below(seed, buffers) : AREA);
    if (kind == XE_THREADS)
      write_xe(out, seed);
    else if (configured[thread])
      write_amx(out, seed, base);
    else
      fputs("ldtilecfg [cfg]\n", out);
    configured[thread] = true;
  }
  fclose(out);
  return text;
}

static uint64_t mix(uint64_t hash, const void *data, size_t size) {
  for (size_t i = 0; i + 8 <= size; i += 8) {
    uint64_t word;
    memcpy(&word, (const uint8_t *)data + i, sizeof word);
    hash = te_hash(hash, word);
  }
  return hash;
}

/* All that the thread which ran last can see, and the counts of all threads. */
static uint64_t fingerprint(const te_replay *replay) {
  te_stats stats;
  te_replay_stats(replay, &stats);
  uint64_t hash = mix(replay->thread_id, stats.by_opcode, sizeof stats.by_opcode);
  hash = te_hash(te_hash(hash, replay->passed), replay->failed);
  hash = mix(hash, &replay->thread->machine.state, sizeof(te_state));
  if (replay->local) hash = mix(hash, replay->local, AREA_BYTES);
  for (uint64_t i = 0; i < replay->guest.buffer_count; i++)
    hash = mix(hash, replay->guest.buffers[i].bytes, replay->guest.buffers[i].size);
  uint8_t area[AREA_BYTES];
  return replay->open_memory && te_guest_read(&replay->guest, AREA, area, sizeof area)
             ? mix(hash, area, sizeof area)
             : hash;
}

static void replay_plainly(const char *text, uint64_t after[INSTRUCTIONS + 1]) {
  te_trace trace = test_trace(text);
  const te_overrides overrides = test_overrides(TILEEMU_NUMERICS_DEFAULT);
  te_replay replay;
  te_replay_init(&replay, &overrides, &TE_DEFAULT_LIMITS, NULL);
  te_record record;
  te_error error = {""};
  uint64_t count = 0;
  while (trace.source->next(trace.source, &record, &error) == TE_NEXT_RECORD &&
         te_replay_apply(&replay, &record, &error) != TE_OUTCOME_ERROR)
    if (record.kind == TE_RECORD_OP) after[++count] = fingerprint(&replay);
  ck_assert_msg(count == INSTRUCTIONS, "%s", error.message);
  te_replay_free(&replay);
  te_trace_close(&trace);
}

START_TEST(any_walk_agrees_with_a_plain_replay) {
  uint64_t seed = (uint64_t)_i, after[INSTRUCTIONS + 1] = {0};
  char *text = random_trace((flavour)(_i % FLAVOURS), &seed);
  replay_plainly(text, after);
  te_timeline *timeline = test_timeline(text);
  for (uint32_t jump = 0; jump < 400; jump++) {
    /* Early jumps are short, so that it goes back while the rest is still unread. */
    const uint64_t number = 1 + test_below(&seed, jump < 100 ? 7 * (jump + 1) : INSTRUCTIONS);
    if (jump % 3 == 0) te_timeline_seek(timeline, test_below(&seed, jump < 100 ? jump + 1 : MOMENTS + 5));
    ck_assert_msg(te_timeline_seek(timeline, te_after(number)), "%s", timeline->error.message);
    ck_assert_msg(fingerprint(&timeline->replay) == after[number], "jump %u, to #%u", jump, (unsigned)number);
  }
  te_timeline_seek(timeline, UINT64_MAX);
  ck_assert(timeline->complete && !timeline->cut_short);
  for (uint64_t number = INSTRUCTIONS; number > 0; number--) {
    ck_assert(te_timeline_seek(timeline, te_after(number)));
    ck_assert_uint_eq(fingerprint(&timeline->replay), after[number]);
  }
  te_timeline_destroy(timeline);
  free(text);
}
END_TEST

/* Each thread has a machine and two pages to be saved when it ends, nearly all of them zero. */
START_TEST(short_threads_leave_a_short_history) {
  enum { SHORT_THREADS = 500, EACH = 3, BYTES_PER_INSTRUCTION = 1024 };
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  fputs(".tilecfg cfg tmm0=1x4\n.memory open\n", out);
  for (uint32_t thread = 1; thread <= SHORT_THREADS; thread++)
    fprintf(out,
            ".thread %u\n.write [%u] u32 = { %u }\nldtilecfg [cfg]\ntileloadd tmm0, [%u], 4\n"
            "tilestored [%u], 4, tmm0\n.exit\n",
            thread, AREA, thread, AREA, 2 * AREA);
  fclose(out);
  te_timeline *timeline = test_timeline(text);
  te_timeline_seek(timeline, UINT64_MAX);
  ck_assert_uint_eq(timeline->instructions.count, SHORT_THREADS * EACH);
  ck_assert_uint_lt(timeline->undo.log.size, SHORT_THREADS * EACH * BYTES_PER_INSTRUCTION);
  for (uint32_t thread = SHORT_THREADS; thread > 0; thread--) {
    ck_assert(te_timeline_seek(timeline, te_after(thread * EACH)));
    const te_contents contents = te_timeline_contents(timeline, thread);
    uint32_t stored;
    ck_assert(te_guest_read(&contents.guest, 2 * AREA, &stored, sizeof stored));
    ck_assert_uint_eq(stored, thread);
  }
  te_timeline_destroy(timeline);
  free(text);
}
END_TEST

START_TEST(a_spool_reads_back_from_file_and_memory) {
  enum { WORDS = 5 << 18, PIECE = 3000 };
  te_spool spool = {0};
  uint64_t words[PIECE], seed = 5;
  for (uint64_t first = 0; first < WORDS; first += PIECE) {
    for (uint64_t i = 0; i < PIECE; i++) words[i] = first + i;
    te_spool_append(&spool, words, sizeof words);
  }
  ck_assert(spool.filed > 0 && spool.filed < spool.size);
  for (uint32_t attempt = 0; attempt < 2000; attempt++) {
    const uint64_t first = attempt ? test_below(&seed, WORDS - PIECE) : spool.filed / 8 - 1;
    te_spool_read(&spool, first * 8, words, sizeof words);
    ck_assert(words[0] == first && words[PIECE - 1] == first + PIECE - 1);
  }
  te_error error;
  ck_assert(te_spool_check(&spool, &error));
  te_spool_free(&spool);
}
END_TEST

START_TEST(what_precedes_an_error_can_still_be_walked) {
  te_timeline *timeline = test_timeline(
      ".tilecfg c tmm0=1x4\nldtilecfg [c]\ntilezero tmm0\n.expect tmm0 u8 = { 1 }\ntilerelease\n");
  ck_assert(!te_timeline_seek(timeline, te_after(3)));
  ck_assert(timeline->cut_short && timeline->instructions.count == 2);
  ck_assert_ptr_nonnull(strstr(timeline->error.message, "test.tasm:4:"));
  ck_assert(te_timeline_seek(timeline, te_before(1)));
  ck_assert_uint_eq(te_timeline_contents(timeline, 1).machine->state.amx.config.palette, 0);
  ck_assert(te_timeline_seek(timeline, te_after(2)));
  ck_assert_uint_eq(te_timeline_contents(timeline, 1).machine->state.amx.config.palette, 1);
  te_timeline_destroy(timeline);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, any_walk_agrees_with_a_plain_replay, 0, 2 * FLAVOURS);
  tcase_add_test(tests, short_threads_leave_a_short_history);
  tcase_add_test(tests, a_spool_reads_back_from_file_and_memory);
  tcase_add_test(tests, what_precedes_an_error_can_still_be_walked);
}
