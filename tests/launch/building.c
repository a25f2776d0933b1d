/* clBuildProgram's options, and tools that run inside programs with habits of their own. */
#include "kernel/source/extensions.h"
#include "kernel/source/opencl.h"
#include "lib/harness.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* What comes between the default standard and "-I.", with a bar after each word; or the error. */
static const struct {
  const char *text, *words, *error;
} option_cases[] = {{NULL, "", NULL},
                    {" \t\r\n", "", NULL},
                    {"-D A=1 -DB -I dir\n-Iother -cl-std=CL3.0 -w -Werror",
                     "-DA=1|-DB|-Idir|-Iother|-cl-std=CL3.0|-w|-Werror|", NULL},
                    {"-I \"a b\" -DT=\"unsigned int\" -DS=\\\"x\\\" -DC='c' -D 'P=1 + 2'",
                     "-Ia b|-DT=unsigned int|-DS=\"x\"|-DC='c'|-DP=1 + 2|", NULL},
                    {"-I -Xclang -D @file", "-I-Xclang|-D@file|", NULL},
                    {"-cl-fast-relaxed-math -cl-mad-enable -g -cl-single-precision-constant",
                     "-D__FAST_RELAXED_MATH__=1|-cl-single-precision-constant|", NULL},
                    {"-cl-intel-256-GRF-per-thread -ze-exp-register-file-size 256 -igc_opts 'A=1, B=2' "
                     "-cl-no-subgroup-ifp -DX",
                     "-DX|", NULL},
                    {"-DA -o x", NULL, "'-o' is not an option"},
                    {"-cl-std=CL9.9", NULL, "'-cl-std=CL9.9' is not an option"},
                    {"-Wl,x", NULL, "'-Wl,x' is not an option"},
                    {"-cl-mad-enabled", NULL, "'-cl-mad-enabled' is not an option"},
                    {"other.cl", NULL, "'other.cl' is not an option"},
                    {"-w -D", NULL, "-D needs a value"},
                    {"-I \"\" -w", NULL, "-I needs a value"},
                    {"-DA=\"b", NULL, "a quote in '-DA=b' is not closed"}};

START_TEST(options_become_clangs_words) {
  te_words words = {0};
  te_error error = {""};
  const bool parsed = te_parse_build_options(option_cases[_i].text, &words, &error);
  ck_assert_msg(parsed == !option_cases[_i].error, "%s", error.message);
  if (parsed) {
    char found[256] = "", wanted[256];
    for (size_t i = 0; i < words.count; i++)
      snprintf(found + strlen(found), sizeof found - strlen(found), "%s|", words.items[i]);
    snprintf(wanted, sizeof wanted, "-cl-std=CL1.2|%s-I.|", option_cases[_i].words);
    ck_assert_str_eq(found, wanted);
  } else {
    ck_assert_msg(strstr(error.message, option_cases[_i].error), "%s", error.message);
  }
  te_words_free(&words);
}
END_TEST

static bool builds(const char *source, const char *text) {
  FILE *file = tmpfile(), *log = tmpfile();
  char path[32];
  snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
  ck_assert(fputs(source, file) >= 0 && fflush(file) == 0);
  te_words options = {0};
  te_blob code = {0};
  te_error error;
  ck_assert(te_parse_build_options(text, &options, &error));
  const bool built = te_compile_opencl(path, &options, log, &code, &error);
  free(code.bytes);
  te_words_free(&options);
  fclose(file);
  fclose(log);
  return built;
}

START_TEST(options_reach_the_source) {
  static const char version[] =
      "#if __OPENCL_C_VERSION__ != WANTED || !__FAST_RELAXED_MATH__\n#error\n#endif\n";
  ck_assert(builds(version, "-DWANTED=120 -cl-fast-relaxed-math"));
  ck_assert(builds(version, "-DWANTED=300 -cl-fast-relaxed-math -cl-std=CL3.0"));
  ck_assert(!builds(version, "-DWANTED=120"));
  static const char old[] = "kernel void k(global int *a) { global float *b = a; }";
  ck_assert(builds(old, "-w"));
  ck_assert(!builds(old, "-Werror"));
}
END_TEST

START_TEST(only_a_pragma_for_a_missing_extension_is_a_warning) {
  char source[8192] = "";
  for (const te_opencl_name *extension = te_opencl_extensions; extension->name; extension++)
    snprintf(source + strlen(source), sizeof source - strlen(source),
             "#pragma OPENCL EXTENSION %s : enable\n", extension->name);
  ck_assert(builds(source, "-Werror -cl-std=CL3.0"));
  ck_assert(!builds("#pragma OPENCL EXTENSION cl_amd_media_ops : enable\n", "-Werror"));
}
END_TEST

/* The tool copies its input, says something, and ends as `ending` has it. `wanted` is the error, or NULL. */
static bool tool_ends(const char *ending, const char *wanted) {
  const char *const arguments[] = {"/bin/sh", "-c", "cat; echo said$LD_PRELOAD >&2; eval \"$0\"", ending,
                                   NULL};
  char *said = NULL;
  size_t size = 0;
  FILE *log = open_memstream(&said, &size);
  te_blob output = {0};
  te_error error;
  const bool ran = te_run_tool(arguments, &(te_blob){"input", 5}, log, "file", &output, &error);
  fclose(log);
  const bool right = strncmp(said, "said\n", 5) == 0 && (ran ? !wanted && strcmp(output.bytes, "input") == 0
                                                             : wanted && strstr(error.message, wanted));
  free(said);
  free(output.bytes);
  return right;
}

static bool tools_end_as_they_say(void) {
  return tool_ends("exit 0", NULL) && tool_ends("exit 1", "file: sh could not compile it") &&
         tool_ends("kill -9 $$", "file: sh crashed");
}

static void reap(int number) {
  (void)number;
  while (waitpid(-1, NULL, WNOHANG) > 0) continue;
}

START_TEST(a_tools_status_is_known_whoever_takes_the_children) {
  const struct sigaction actions[] = {
      {.sa_handler = SIG_IGN}, {.sa_handler = reap}, {.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}};
  struct sigaction before;
  sigaction(SIGCHLD, &actions[_i], &before);
  const bool right = tools_end_as_they_say();
  sigaction(SIGCHLD, &before, NULL);
  ck_assert(right);
}
END_TEST

START_TEST(a_tool_needs_no_standard_descriptors_and_gets_no_preload) {
  int saved[3];
  for (int i = 0; i < 3; i++) saved[i] = fcntl(i, F_DUPFD_CLOEXEC, 3), close(i);
  setenv("LD_PRELOAD", "absent.so", 1);
  const bool right = tools_end_as_they_say();
  unsetenv("LD_PRELOAD");
  for (int i = 0; i < 3; i++) dup2(saved[i], i), close(saved[i]);
  ck_assert(right);
}
END_TEST

static void *run_tools(void *right) {
  *(bool *)right = tools_end_as_they_say() && tool_ends("exit 0", NULL);
  return NULL;
}

START_TEST(threads_run_tools_at_once) {
  enum { THREADS = 4 };
  pthread_t threads[THREADS];
  bool right[THREADS];
  for (int i = 0; i < THREADS; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, run_tools, &right[i]), 0);
  for (int i = 0; i < THREADS; i++) ck_assert(pthread_join(threads[i], NULL) == 0 && right[i]);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, options_become_clangs_words, 0, sizeof option_cases / sizeof *option_cases);
  tcase_add_test(tests, options_reach_the_source);
  tcase_add_test(tests, only_a_pragma_for_a_missing_extension_is_a_warning);
  tcase_add_loop_test(tests, a_tools_status_is_known_whoever_takes_the_children, 0, 3);
  tcase_add_test(tests, a_tool_needs_no_standard_descriptors_and_gets_no_preload);
  tcase_add_test(tests, threads_run_tools_at_once);
}
