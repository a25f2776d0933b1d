/* How long the debugger takes to step backward in a recording of a million instructions, and in how much
 * memory.
 *
 * The recording is hard on it: four threads take turns at a 2x2 bf16 kernel whose B is new at every load, so
 * a quarter of a gigabyte of memory is overwritten on the way. */
#include "bench/limit.h"
#include "debug/commands/debugger.h"
#include "num/backend.h"
#include "num/random.h"
#include "observe/monitor.h"
#include "trace/recording.h"
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INSTRUCTIONS = 1000000, THREADS = 4, DEPTH = 64, A_TILES = 8192, C_TILES = 16384, TURN = 997 };

typedef struct worker {
  te_machine machine;
  te_monitor monitor;
  te_stats stats;
  te_recording *recording;
  uint32_t id;
} worker;

static te_tile a[A_TILES], b[2], c[C_TILES];
static worker workers[THREADS];
static uint64_t count, seed;

static void put(void *context, const te_record *record) {
  const worker *own = context;
  te_recording_put(own->recording, own->id, record);
}

static te_location locate(void *context, te_site site) {
  (void)context;
  return (te_location){"kernel.c", "kernel", (uint32_t)site};
}

static void fill(te_tile *tile) {
  for (uint32_t i = 0; i < sizeof *tile; i += 8) {
    const uint64_t values = (te_random(&seed) & UINT64_C(0x807F807F807F807F)) | UINT64_C(0x3F003F003F003F00);
    memcpy((uint8_t *)tile + i, &values, sizeof values);
  }
}

static void run(worker *own, tileemu_opcode opcode, uint8_t tile, const void *memory) {
  const te_op op = {opcode, 1 + opcode,
                    .amx = {(uintptr_t)memory, 64, .tile = tile, .a = 4 + tile / 2, .b = 6 + tile % 2}};
  te_event event;
  if (!te_step(&own->machine, &op, &event)) abort();
  count++;
}

static void run_kernel_step(worker *own, uint64_t step) {
  for (uint8_t i = 0; i < 2; i++) {
    fill(&b[i]);
    run(own, TILEEMU_OP_TILELOADD, 4 + i, &a[(2 * step + i) % A_TILES]);
    run(own, TILEEMU_OP_TILELOADD, 6 + i, &b[i]);
  }
  for (uint8_t tile = 0; tile < 4; tile++) run(own, TILEEMU_OP_TDPBF16PS, tile, NULL);
  for (uint8_t tile = 0; tile < 4 && step % DEPTH == 0; tile++) {
    run(own, TILEEMU_OP_TILESTORED, tile, &c[(step / DEPTH * 4 + tile) % C_TILES]);
    run(own, TILEEMU_OP_TILEZERO, tile, NULL);
  }
}

static bool record(const char *path, const te_settings *settings, te_error *error) {
  te_recording *recording = te_recording_create(path, settings, (te_locator){.find = locate}, error);
  if (!recording) return false;
  uint8_t config[TE_CONFIG_BYTES] = {1};
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    config[16 + 2 * tile] = TE_ROW_BYTES;
    config[48 + tile] = TE_TILE_ROWS;
  }
  for (uint32_t i = 0; i < A_TILES; i++) fill(&a[i]);
  for (worker *own = workers; own < workers + THREADS; own++) {
    *own = (worker){.recording = recording, .id = (uint32_t)(own - workers) + 1};
    te_machine_init(&own->machine, settings, &te_host_memory);
    te_monitor_attach(
        &own->monitor, &own->machine,
        &(te_monitor_setup){.stats = &own->stats, .log.disabled = TE_ALL_CODES, .recording = {own, put}});
    run(own, TILEEMU_OP_LDTILECFG, 0, config);
  }
  for (uint64_t step = 0; count < INSTRUCTIONS; step++)
    run_kernel_step(&workers[step / TURN % THREADS], step);
  for (worker *own = workers; own < workers + THREADS; own++)
    put(own, &(te_record){.kind = TE_RECORD_THREAD_END});
  return te_recording_finish(recording, error);
}

/* In a process of its own, so that its memory does not count. */
static bool record_apart(const char *path, const te_settings *settings) {
  const pid_t child = fork();
  if (child == 0) {
    te_error error;
    const bool recorded = record(path, settings, &error);
    if (!recorded) fprintf(stderr, "%s\n", error.message);
    _exit(!recorded);
  }
  int status;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static double milliseconds_for(te_debugger *debugger, const char *line) {
  const double start = bench_nanoseconds();
  if (te_debugger_execute(debugger, line) == TE_REFUSED) exit(1);
  return (bench_nanoseconds() - start) / 1e6;
}

/* Steps back from places all over the trace, from each place where threads change, and through one whole
 * stretch at either end. */
static void time_steps(te_timeline *timeline, te_debugger *debugger) {
  double total = 0, worst = 0;
  uint64_t steps = 0;
  for (uint64_t number = timeline->instructions.count; number > 1; number--) {
    const bool changes_thread = te_timeline_instruction(timeline, number)->thread !=
                                te_timeline_instruction(timeline, number - 1)->thread;
    if (number % 251 && !changes_thread && number > 300 && number + 300 < timeline->instructions.count)
      continue;
    char line[32];
    snprintf(line, sizeof line, "goto %llu", (unsigned long long)number);
    milliseconds_for(debugger, line);
    const double spent = milliseconds_for(debugger, "reverse-step");
    total += spent;
    worst = spent > worst ? spent : worst;
    steps++;
  }
  printf("reverse-step      %.2f ms on average and %.2f ms at worst, at %llu places (target: 50)\n",
         total / (double)steps, worst, (unsigned long long)steps);
}

int main(void) {
  const te_overrides overrides = {.settings.backend = te_backend_best()};
  char path[4096];
  snprintf(path, sizeof path, "%s/tileemu-backstep-%ld.bin", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp",
           (long)getpid());
  if (!record_apart(path, &overrides.settings)) return 1;
  te_error error;
  te_timeline *timeline = te_timeline_open(path, &overrides, &TE_DEFAULT_LIMITS, NULL, &error);
  unlink(path);
  FILE *out = fopen("/dev/null", "w");
  te_debugger *debugger = timeline && out ? te_debugger_create(timeline, out, stderr, NULL) : NULL;
  if (!debugger) return 1;
  const double first_pass = milliseconds_for(debugger, "continue");
  printf("continue          %.0f ms through %llu instructions on %d threads\n", first_pass,
         (unsigned long long)timeline->instructions.count, THREADS);
  printf("reverse-continue  %.0f ms back to the start\n", milliseconds_for(debugger, "reverse-continue"));
  time_steps(timeline, debugger);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("memory            %ld MiB at the peak (target: 512), and %llu MiB of temporary files\n",
         usage.ru_maxrss >> 10,
         (unsigned long long)((timeline->journal.filed + timeline->undo.log.filed) >> 20));
  te_debugger_destroy(debugger);
  te_timeline_destroy(timeline);
  return fclose(out) != 0;
}
