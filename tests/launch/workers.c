/* The kernel library without `launch`: workers that share a kernel, offsets, and errors that come back. */
#include "kernel/compile/compile.h"
#include "kernel/source/opencl.h"
#include "lib/harness.h"
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

enum { GROUP = 32, GROUPS = 8, ITEMS = GROUP * GROUPS };

static te_device device;
static te_kernel_program program;
static te_kernel kernel;
static void *buffers[3];
static void *const arguments[] = {&buffers[0], &buffers[1], &buffers[2]};

/* Run by hand, it starts from the top of the source tree. */
static const char *source_path(void) {
  static char path[PATH_MAX];
  const char *top = getenv("TOP_SRCDIR");
  snprintf(path, sizeof path, "%s/tests/launch/kernels/workers.cl", top ? top : ".");
  return path;
}

/* Each parameter gets a buffer of that many dwords. */
static te_dispatch prepare(const char *name, uint64_t dwords) {
  const char *path = source_path();
  device = (te_device){{TILEEMU_BMG, .registers = TE_GRF_MAX}, .check = true, .log = stderr};
  te_blob code = {0};
  te_error error;
  ck_assert_msg(te_compile_opencl(path, &(te_words){0}, stderr, &code, &error) &&
                    te_kernel_program_open(&program, &device, path, code.bytes, code.size, &error) &&
                    te_kernel_open(&kernel, &program, name, &error) && te_kernel_compile(&kernel, &error),
                "%s", error.message);
  free(code.bytes);
  for (uint32_t i = 0; i < kernel.parameter_count; i++) {
    const te_buffer_record declared = {
        .name = kernel.parameters[i].name, .type = TILEEMU_S32, .columns = dwords};
    buffers[i] = te_device_buffer(&device, declared, kernel.dispatch.site);
    ck_assert_ptr_nonnull(buffers[i]);
  }
  te_dispatch dispatch = kernel.dispatch;
  dispatch.arguments = arguments;
  dispatch.dimensions = 3;
  for (uint32_t i = 0; i < 3; i++) dispatch.global[i] = dispatch.local[i] = 1;
  return dispatch;
}

static te_worker *new_worker(FILE *output) {
  te_worker *worker = te_worker_create(&device, output, (te_record_sink){0});
  ck_assert_ptr_nonnull(worker);
  return worker;
}

static bool run(te_worker *worker, const te_dispatch *dispatch, uint64_t first, uint64_t end) {
  bool going = te_worker_start(worker, dispatch);
  while (going && first < end) going = te_worker_run(worker, first++);
  return going;
}

static void finish(void) {
  te_kernel_free(&kernel);
  te_kernel_program_free(&program);
  te_device_free(&device);
}

typedef struct half {
  const te_dispatch *dispatch;
  pthread_barrier_t *meeting;
  te_worker *worker;
  uint64_t first;
  bool completed;
  char printed[GROUPS];
} half;

/* The kernel prints in the middle of each work-group, so the two workers are sure to be there together. */
static ssize_t print_and_meet(void *context, const char *text, size_t size) {
  half *own = context;
  own->printed[strlen(own->printed)] = *text;
  pthread_barrier_wait(own->meeting);
  return (ssize_t)size;
}

static void *run_half(void *context) {
  half *own = context;
  own->completed = run(own->worker, own->dispatch, own->first, own->first + GROUPS / 2);
  return NULL;
}

static int32_t input(int32_t i) {
  return i * i % 101 - 40;
}

static int32_t expected_output(int32_t i) {
  static const int32_t weights[] = {3, 5, 7, 11};
  const int32_t group = i / GROUP, mine = i % GROUP, opposite = GROUP - 1 - mine;
  int32_t sum = input(group * GROUP + opposite) * weights[opposite % 4] + 32 * (group + 1) * mine + input(i);
  for (int32_t k = 0; k <= mine % 5; k++) sum += input(k);
  return sum + GROUP;
}

START_TEST(two_workers_run_one_kernel_at_once) {
  te_dispatch dispatch = prepare("mixed", ITEMS);
  dispatch.global[0] = ITEMS;
  dispatch.local[0] = GROUP;
  int32_t *in = buffers[0], *out = buffers[1], *total = buffers[2], sum = 0;
  for (int32_t i = 0; i < ITEMS; i++) sum += in[i] = input(i);

  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, NULL, 2);
  half halves[] = {{&dispatch, &meeting, .first = 0}, {&dispatch, &meeting, .first = GROUPS / 2}};
  pthread_t threads[2];
  for (uint32_t i = 0; i < 2; i++) {
    FILE *output = fopencookie(&halves[i], "w", (cookie_io_functions_t){.write = print_and_meet});
    ck_assert(output && setvbuf(output, NULL, _IONBF, 0) == 0);
    halves[i].worker = new_worker(output);
    ck_assert_int_eq(pthread_create(&threads[i], NULL, run_half, &halves[i]), 0);
  }
  for (uint32_t i = 0; i < 2; i++) {
    pthread_join(threads[i], NULL);
    te_worker *worker = halves[i].worker;
    ck_assert(halves[i].completed && !te_results_have_findings(&worker->results));
    ck_assert_str_eq(halves[i].printed, i ? "efgh" : "abcd");
    ck_assert_uint_eq(worker->counts.barriers, GROUPS / 2);
    ck_assert_uint_eq(worker->counts.global.accesses[TE_ITEM_ATOMIC], ITEMS / 2);
    ck_assert_uint_eq(worker->results.stats.macs, ITEMS / 2 * 32);
    fclose(worker->output);
    te_worker_destroy(worker);
  }
  for (int32_t i = 0; i < ITEMS; i++) ck_assert_int_eq(out[i], expected_output(i));
  ck_assert_int_eq(*total, sum);
  finish();
}
END_TEST

START_TEST(an_offset_moves_global_ids_but_not_linear_ones) {
  const uint64_t far = UINT64_C(1) << 40, offset[] = {5, far, 9};
  te_dispatch dispatch = prepare("ids", 2 * 3 * 6 * 6 * 2);
  memcpy(dispatch.global, (uint64_t[]){6, 6, 2}, sizeof dispatch.global);
  memcpy(dispatch.local, (uint32_t[]){2, 3, 1}, sizeof dispatch.local);
  memcpy(dispatch.offset, offset, sizeof offset);
  te_worker *worker = new_worker(stderr);
  ck_assert(run(worker, &dispatch, 5, 12) && run(worker, &dispatch, 0, 5));
  ck_assert_uint_eq(worker->counts.work_groups, 12);
  const uint64_t *out = buffers[0];
  for (uint64_t i = 0; i < 6 * 6 * 2; i++) {
    const uint64_t place[] = {i % 6, i / 6 % 6, i / 36};
    for (uint32_t d = 0; d < 3; d++) ck_assert_uint_eq(out[3 * i + d], place[d] + 1001 * offset[d]);
  }
  te_worker_destroy(worker);
  finish();
}
END_TEST

START_TEST(a_stopped_worker_says_why_and_runs_again) {
  te_dispatch dispatch = prepare("wrong", 16);
  dispatch.global[0] = 32;
  dispatch.local[0] = 16;
  te_worker *worker = new_worker(stderr);
  ck_assert(!run(worker, &dispatch, 1, 2));
  char text[1024];
  FILE *out = fmemopen(text, sizeof text, "w");
  te_print_stop(out, worker);
  fclose(out);
  ck_assert_msg(strstr(text, "workers.cl:26: error: the kernel crashed") &&
                    strstr(text, "work-item (17, 0, 0)"),
                "%s", text);
  ck_assert_uint_eq(worker->results.findings.count, 1); /* work-item 16 is past the end */

  ck_assert(run(worker, &dispatch, 0, 1) && worker->stop.kind == TE_STOP_NONE);
  for (uint32_t i = 0; i < 16; i++) ck_assert_int_eq(((const int32_t *)buffers[0])[i], 1);
  te_worker_destroy(worker);
  finish();
}
END_TEST

START_TEST(the_compilers_messages_go_to_the_log) {
  FILE *log = tmpfile();
  te_blob code = {0};
  te_error error;
  char *option = "-Dmine=1", text[4096] = "";
  ck_assert(!te_compile_opencl(source_path(), &(te_words){&option, 1, 1}, log, &code, &error));
  ck_assert_ptr_nonnull(strstr(error.message, "clang could not compile it"));
  ck_assert(pread(fileno(log), text, sizeof text - 1, 0) > 0 && strstr(text, "workers.cl:11:"));
  fclose(log);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, two_workers_run_one_kernel_at_once);
  tcase_add_test(tests, an_offset_moves_global_ids_but_not_linear_ones);
  tcase_add_test(tests, a_stopped_worker_says_why_and_runs_again);
  tcase_add_test(tests, the_compilers_messages_go_to_the_log);
}
