/* Runs one oneDNN primitive and checks it against plain C. It builds with oneDNN 2 and 3.
 *
 *   onednn matmul TYPE M N K [gelu]         TYPE is f32, bf16 or int8; there is always a bias
 *   onednn convolution TYPE IN OUT SIDE [gelu]   channels, and the side of the image; 3x3 with padding
 *   onednn time TYPE M N K                  prints the best CPU time of a matmul in milliseconds */
#include <dnnl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call) must(call, #call)

static dnnl_engine_t engine;
static dnnl_stream_t stream;

static void must(dnnl_status_t status, const char *call) {
  if (status == dnnl_success) return;
  fprintf(stderr, "%s: status %d\n", call, (int)status);
  exit(2);
}

#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t layout;

static layout make_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type, dnnl_format_tag_t tag) {
  dnnl_memory_desc_t made;
  MUST(dnnl_memory_desc_create_with_tag(&made, rank, sizes, type, tag));
  return made;
}
#else
typedef const dnnl_memory_desc_t *layout;

static layout make_layout(int rank, const dnnl_dims_t sizes, dnnl_data_type_t type, dnnl_format_tag_t tag) {
  static dnnl_memory_desc_t made[16];
  static size_t count;
  MUST(dnnl_memory_desc_init_by_tag(&made[count], rank, sizes, type, tag));
  return &made[count++];
}
#endif

/* The program's own copy is in floats, in row-major order. */
typedef struct tensor {
  int rank;
  dnnl_dims_t sizes;
  dnnl_data_type_t type;
  float *values;
  dnnl_memory_t plain, chosen;
} tensor;

typedef struct problem {
  bool convolution, gelu;
  tensor source, weights, bias, result;
} problem;

static const dnnl_format_tag_t row_major[] = {[1] = dnnl_a, [2] = dnnl_ab, [4] = dnnl_abcd};

/* Every value is exact in bf16, and in int8 once it is whole. */
static void fill(tensor *t) {
  static uint32_t state = 1;
  int64_t count = 1;
  for (int i = 0; i < t->rank; i++) count *= t->sizes[i];
  t->values = malloc((size_t)count * sizeof(float));
  for (int64_t i = 0; i < count; i++) {
    state = state * 1664525 + 1013904223;
    const float whole = (float)(state >> 24);
    t->values[i] = t->type == dnnl_u8 ? whole : t->type == dnnl_s8 ? whole - 128 : (whole - 128) / 512;
  }
  MUST(dnnl_memory_create(&t->plain, make_layout(t->rank, t->sizes, dnnl_f32, row_major[t->rank]), engine,
                          t->values));
}

/* A matmul takes plain operands, so that it must pack them itself. */
static layout wanted_layout(const problem *p, const tensor *t) {
  return make_layout(t->rank, t->sizes, t->type, p->convolution ? dnnl_format_tag_any : row_major[t->rank]);
}

static dnnl_primitive_desc_t describe(const problem *p) {
  const dnnl_dims_t ones = {1, 1};
  const layout source = wanted_layout(p, &p->source), weights = wanted_layout(p, &p->weights);
  const layout bias = wanted_layout(p, &p->bias), result = wanted_layout(p, &p->result);
  dnnl_primitive_attr_t attributes;
  dnnl_post_ops_t after;
  dnnl_primitive_desc_t described;
  MUST(dnnl_primitive_attr_create(&attributes));
  MUST(dnnl_post_ops_create(&after));
#if DNNL_VERSION_MAJOR >= 3
  if (p->gelu) MUST(dnnl_post_ops_append_eltwise(after, dnnl_eltwise_gelu_erf, 0, 0));
  MUST(dnnl_primitive_attr_set_post_ops(attributes, after));
  if (p->convolution)
    MUST(dnnl_convolution_forward_primitive_desc_create(&described, engine, dnnl_forward_inference,
                                                        dnnl_convolution_direct, source, weights, bias,
                                                        result, ones, NULL, ones, ones, attributes));
  else
    MUST(dnnl_matmul_primitive_desc_create(&described, engine, source, weights, bias, result, attributes));
#else
  union {
    dnnl_convolution_desc_t convolution;
    dnnl_matmul_desc_t matmul;
  } operation;
  if (p->gelu) MUST(dnnl_post_ops_append_eltwise(after, 1, dnnl_eltwise_gelu_erf, 0, 0));
  MUST(dnnl_primitive_attr_set_post_ops(attributes, after));
  if (p->convolution)
    MUST(dnnl_convolution_forward_desc_init(&operation.convolution, dnnl_forward_inference,
                                            dnnl_convolution_direct, source, weights, bias, result, ones,
                                            ones, ones));
  else
    MUST(dnnl_matmul_desc_init(&operation.matmul, source, weights, bias, result));
  MUST(dnnl_primitive_desc_create(&described, &operation, attributes, engine, NULL));
#endif
  return described;
}

static void reorder(dnnl_memory_t from, dnnl_memory_t to) {
  layout from_layout, to_layout;
  dnnl_primitive_desc_t described;
  dnnl_primitive_t primitive;
  MUST(dnnl_memory_get_memory_desc(from, &from_layout));
  MUST(dnnl_memory_get_memory_desc(to, &to_layout));
  MUST(dnnl_reorder_primitive_desc_create(&described, from_layout, engine, to_layout, engine, NULL));
  MUST(dnnl_primitive_create(&primitive, described));
  MUST(dnnl_primitive_execute(primitive, stream, 2,
                              (dnnl_exec_arg_t[]){{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}));
  MUST(dnnl_stream_wait(stream));
}

static dnnl_exec_arg_t bind(tensor *t, dnnl_primitive_desc_t described, int argument) {
  fill(t);
  const layout chosen = dnnl_primitive_desc_query_md(described, dnnl_query_exec_arg_md, argument);
  MUST(dnnl_memory_create(&t->chosen, chosen, engine, DNNL_MEMORY_ALLOCATE));
  reorder(t->plain, t->chosen);
  return (dnnl_exec_arg_t){argument, t->chosen};
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Returns the best time. */
static double run(problem *p, int repeats) {
  dnnl_primitive_desc_t described = describe(p);
  const dnnl_exec_arg_t arguments[] = {
      bind(&p->source, described, DNNL_ARG_SRC), bind(&p->weights, described, DNNL_ARG_WEIGHTS),
      bind(&p->bias, described, DNNL_ARG_BIAS), bind(&p->result, described, DNNL_ARG_DST)};
  const char *kernel;
  dnnl_primitive_t primitive;
  double best = INFINITY;
  MUST(dnnl_primitive_desc_query(described, dnnl_query_impl_info_str, 0, &kernel));
  printf("kernel %s\n", kernel);
  MUST(dnnl_primitive_create(&primitive, described));
  for (int i = 0; i < repeats; i++) {
    const double start = milliseconds();
    MUST(dnnl_primitive_execute(primitive, stream, 4, arguments));
    MUST(dnnl_stream_wait(stream));
    best = fmin(best, milliseconds() - start);
  }
  reorder(p->result.chosen, p->result.plain);
  return best;
}

static double matmul_element(const problem *p, int64_t index) {
  const int64_t depth = p->weights.sizes[0], columns = p->weights.sizes[1];
  double sum = p->bias.values[index % columns];
  for (int64_t k = 0; k < depth; k++)
    sum += (double)p->source.values[index / columns * depth + k] *
           p->weights.values[k * columns + index % columns];
  return sum;
}

static double convolution_element(const problem *p, int64_t index) {
  const int64_t channels = p->source.sizes[1], side = p->source.sizes[2], out = index / side / side;
  double sum = p->bias.values[out];
  for (int64_t tap = 0; tap < channels * 9; tap++) {
    const int64_t y = index / side % side + tap / 3 % 3 - 1, x = index % side + tap % 3 - 1;
    if (y >= 0 && y < side && x >= 0 && x < side)
      sum += (double)p->source.values[(tap / 9 * side + y) * side + x] *
             p->weights.values[out * channels * 9 + tap];
  }
  return sum;
}

/* The sums are exact in f32 or nearly; the slack is for GELU's polynomial, and for a result that is bf16. */
static bool verify(const problem *p, int64_t step) {
  int64_t count = 1;
  for (int i = 0; i < p->result.rank; i++) count *= p->result.sizes[i];
  for (int64_t i = 0; i < count; i += step) {
    double wanted = p->convolution ? convolution_element(p, i) : matmul_element(p, i);
    if (p->gelu) wanted *= (1 + erf(wanted / sqrt(2))) / 2;
    const double slack = 1e-5 + fabs(wanted) * (p->result.type == dnnl_bf16 ? 0x1p-8 : 1e-6);
    if (fabs(p->result.values[i] - wanted) <= slack) continue;
    printf("element %lld is %.9g, not %.9g\n", (long long)i, p->result.values[i], wanted);
    return false;
  }
  puts("right");
  return true;
}

static problem pose(int argc, char **argv) {
  const int64_t a = strtol(argv[3], NULL, 10), b = strtol(argv[4], NULL, 10), c = strtol(argv[5], NULL, 10);
  problem p = {.convolution = strcmp(argv[1], "convolution") == 0, .gelu = argc > 6};
  p.source =
      p.convolution ? (tensor){.rank = 4, .sizes = {1, a, c, c}} : (tensor){.rank = 2, .sizes = {a, c}};
  p.weights =
      p.convolution ? (tensor){.rank = 4, .sizes = {b, a, 3, 3}} : (tensor){.rank = 2, .sizes = {c, b}};
  p.bias = p.convolution ? (tensor){.rank = 1, .sizes = {b}} : (tensor){.rank = 2, .sizes = {1, b}};
  p.result =
      p.convolution ? (tensor){.rank = 4, .sizes = {1, b, c, c}} : (tensor){.rank = 2, .sizes = {a, b}};
  const bool bf16 = strcmp(argv[2], "bf16") == 0, int8 = strcmp(argv[2], "int8") == 0;
  p.source.type = bf16 ? dnnl_bf16 : int8 ? dnnl_u8 : dnnl_f32;
  p.weights.type = int8 ? dnnl_s8 : p.source.type;
  p.bias.type = dnnl_f32;
  p.result.type = bf16 && p.gelu ? dnnl_bf16 : dnnl_f32;
  return p;
}

int main(int argc, char **argv) {
  static problem p;
  if (argc < 6) return 2;
  const bool timing = strcmp(argv[1], "time") == 0;
  p = pose(argc, argv);
  MUST(dnnl_engine_create(&engine, dnnl_cpu, 0));
  MUST(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  const double best = run(&p, timing ? 10 : 1);
  if (timing) printf("milliseconds %.2f\n", best);
  return verify(&p, timing ? 1009 : 1) ? 0 : 1;
}
