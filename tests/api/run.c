/* Traces and findings through the installed API. */
#include "lib/harness.h"
#include <tileemu/run.h>

#define HEADER                                                                                               \
  ".tilecfg cfg tmm0=2x8\n"                                                                                  \
  ".buffer a s32 2x2 = {1, 2, 3, 4}\n"                                                                       \
  ".buffer c s32 2x2\n"                                                                                      \
  "ldtilecfg [cfg]\n"                                                                                        \
  "tileloadd tmm0, [a], 8\n"

static tileemu_run *run;

/* `option` may be NULL. */
static void open_text(const char *text, const char *option, const char *value) {
  tileemu_run_destroy(run);
  ck_assert_int_eq(tileemu_run_create(&run), TILEEMU_OK);
  if (option) ck_assert_int_eq(tileemu_run_set_option(run, option, value), TILEEMU_OK);
  ck_assert_int_eq(tileemu_run_open_memory(run, text, strlen(text), "t.tasm"), TILEEMU_OK);
}

static void assert_starts_with(const char *text, const char *start) {
  ck_assert_msg(strncmp(text, start, strlen(start)) == 0, "'%s' does not start with '%s'", text, start);
}

START_TEST(steps_show_each_instruction_and_the_buffers) {
  open_text(HEADER "tilestored [c], 8, tmm0\n", NULL, NULL);
  tileemu_buffer c = {.size = sizeof c};
  ck_assert_int_eq(tileemu_run_get_buffer(run, "c", &c), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_step(run, 2), TILEEMU_OK);
  assert_starts_with(tileemu_run_instruction(run), "t.tasm:5: tileloadd tmm0");
  ck_assert_int_eq(tileemu_run_get_buffer(run, "c", &c), TILEEMU_OK);
  ck_assert(c.type == TILEEMU_S32 && c.rows == 2 && c.columns == 2 && c.byte_count == 16);
  ck_assert_mem_eq(c.bytes, ((int32_t[4]){0}), 16);
  ck_assert_int_eq(tileemu_run_step(run, 5), TILEEMU_END);
  ck_assert_str_eq(tileemu_run_instruction(run), "");
  ck_assert_mem_eq(c.bytes, ((int32_t[]){1, 2, 3, 4}), 16);
  tileemu_stats stats = {.size = sizeof stats};
  ck_assert_int_eq(tileemu_run_get_stats(run, &stats), TILEEMU_OK);
  ck_assert(stats.instructions == 3 && stats.bytes_loaded == 16 && stats.bytes_stored == 16);
  ck_assert_int_eq(tileemu_run_finish(run), TILEEMU_OK);
  ck_assert_str_eq(tileemu_run_message(run), "");
}
END_TEST

static const struct {
  const char *text, *option;
  tileemu_status verdict;
  const char *message;
} endings[] = {
    {HEADER ".expect [a] s32 = {1, 2, 3, 5}\n.expect [a] s32 = {9, 2, 3, 4}\ntilerelease\n", NULL,
     TILEEMU_ERROR_EXPECTATION, "t.tasm:6: expectation failed"},
    {HEADER ".fault UD\ntilezero tmm0\n", NULL, TILEEMU_ERROR_EXPECTATION, "t.tasm:7: expected a fault"},
    {HEADER "tilezero tmm1\n", NULL, TILEEMU_FAULT_UD, "t.tasm:6: #UD: tilezero tmm1"},
    {HEADER "tilezer tmm1\n", NULL, TILEEMU_ERROR_TRACE, "t.tasm:6:"},
    {HEADER "tilestored [c], 4, tmm0\n", NULL, TILEEMU_OK, ""},
    {HEADER "tilestored [c], 4, tmm0\n", "check", TILEEMU_ERROR_FINDING, "t.tasm:6: warning: "}};

START_TEST(finish_judges_the_whole_run_and_stays_by_it) {
  open_text(endings[_i].text, endings[_i].option, NULL);
  for (uint32_t again = 0; again < 2; again++) {
    ck_assert_int_eq(tileemu_run_finish(run), endings[_i].verdict);
    assert_starts_with(tileemu_run_message(run), endings[_i].message);
  }
}
END_TEST

START_TEST(findings_are_listed_with_their_lines) {
  open_text(HEADER ".for i, 0, 3\ntilestored [c], 4, tmm0\n.end\n", "check", NULL);
  tileemu_run_finish(run);
  tileemu_finding finding = {.size = sizeof finding};
  ck_assert_int_eq(tileemu_run_get_finding(run, 0, &finding), TILEEMU_OK);
  ck_assert_str_eq(finding.code, "overlapping-store");
  ck_assert_str_eq(finding.file, "t.tasm");
  ck_assert(finding.line == 7 && finding.count == 3 && strstr(finding.message, "tmm0"));
  ck_assert_int_eq(tileemu_run_get_finding(run, 1, &finding), TILEEMU_END);
}
END_TEST

START_TEST(wrong_calls_are_refused_and_never_pass) {
  tileemu_run_destroy(run);
  ck_assert_int_eq(tileemu_run_create(&run), TILEEMU_OK);
  ck_assert_int_eq(tileemu_run_finish(run), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_set_option(run, "json", "x"), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_set_option(run, "check", "no"), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_set_option(run, "target", NULL), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_set_option(run, "target", "k8"), TILEEMU_ERROR_ARGUMENT);
  assert_starts_with(tileemu_run_message(run), "--target: unknown target 'k8'");
  ck_assert_int_eq(tileemu_run_open(run, "/nowhere/t.tasm"), TILEEMU_ERROR_TRACE);
  ck_assert_int_eq(tileemu_run_finish(run), TILEEMU_ERROR_TRACE);
  assert_starts_with(tileemu_run_message(run), "/nowhere/t.tasm: cannot read");
  ck_assert_int_eq(tileemu_run_set_option(run, "check", NULL), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_finish(run), TILEEMU_ERROR_TRACE);
  assert_starts_with(tileemu_run_message(run), "/nowhere/t.tasm: cannot read");
  ck_assert_int_eq(tileemu_run_finish(NULL), TILEEMU_ERROR_ARGUMENT);
}
END_TEST

/* A spill from line `first` to the next, and an overlapping store on the one after. */
static tileemu_machine *spilling_machine(const char *file, uint32_t first) {
  tileemu_machine *machine;
  uint8_t slot[16] = {0};
  ck_assert_int_eq(tileemu_create(&(tileemu_options){.size = sizeof(tileemu_options), .check = 1}, &machine),
                   TILEEMU_OK);
  tileemu_ldtilecfg(machine, (const uint8_t[64]){1, [16] = 8, [48] = 2});
  tileemu_set_location(machine, file, first);
  tileemu_tilestored(machine, 0, slot, 8);
  tileemu_set_location(machine, file, first + 1);
  tileemu_tileloadd(machine, 0, slot, 8);
  tileemu_set_location(machine, file, first + 2);
  tileemu_tilestored(machine, 0, slot, 4);
  return machine;
}

START_TEST(a_merge_keeps_the_lines_of_findings_and_spills) {
  tileemu_machine *total = spilling_machine("one.c", 10), *part = spilling_machine("two.c", 20);
  ck_assert_int_eq(tileemu_merge(total, part), TILEEMU_OK);
  ck_assert_int_eq(tileemu_merge(total, part), TILEEMU_OK);
  tileemu_destroy(part);
  tileemu_finding finding = {.size = sizeof finding};
  ck_assert_int_eq(tileemu_get_finding(total, 1, &finding), TILEEMU_OK);
  ck_assert(strcmp(finding.file, "two.c") == 0 && finding.line == 22 && finding.count == 2);
  ck_assert_int_eq(tileemu_get_finding(total, 2, &finding), TILEEMU_END);
  const char *summary = tileemu_report(total, TILEEMU_REPORT_SUMMARY);
  ck_assert_msg(strstr(summary, "one.c:10 to one.c:11") && strstr(summary, "two.c:20 to two.c:21"), "%s",
                summary);
  tileemu_destroy(total);
}
END_TEST

START_TEST(a_refused_option_silences_nothing) {
  static const char text[] = HEADER "tilestored [c], 4, tmm0\n";
  tileemu_run_destroy(run);
  ck_assert_int_eq(tileemu_run_create(&run), TILEEMU_OK);
  ck_assert_int_eq(tileemu_run_set_option(run, "check", NULL), TILEEMU_OK);
  ck_assert_int_eq(tileemu_run_set_option(run, "disable", "overlapping-store,typo"), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_run_open_memory(run, text, strlen(text), "t.tasm"), TILEEMU_OK);
  ck_assert_int_eq(tileemu_run_finish(run), TILEEMU_ERROR_FINDING);
}
END_TEST

/* 204 cycles to configure, and 37 + 14.04 + 0.53 for a row from memory and one on the same line. */
START_TEST(the_profile_can_be_asked_for_at_any_step) {
  open_text(HEADER "tilerelease\n", "profile", NULL);
  ck_assert_int_eq(tileemu_run_step(run, 2), TILEEMU_OK);
  for (int again = 0; again < 2; again++)
    ck_assert_ptr_nonnull(strstr(tileemu_run_report(run, TILEEMU_REPORT_CALLGRIND), "summary: 255 2 "));
  ck_assert_int_eq(tileemu_run_finish(run), TILEEMU_OK);
  ck_assert_ptr_nonnull(strstr(tileemu_run_report(run, TILEEMU_REPORT_JSON), "\"estimated_cycles\": 268"));
  ck_assert_ptr_nonnull(strstr(tileemu_run_report(run, TILEEMU_REPORT_PROFILE), "No advice"));
  open_text(HEADER, NULL, NULL);
  ck_assert_str_eq(tileemu_run_report(run, TILEEMU_REPORT_PROFILE), "");
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, the_profile_can_be_asked_for_at_any_step);
  tcase_add_test(tests, a_refused_option_silences_nothing);
  tcase_add_test(tests, steps_show_each_instruction_and_the_buffers);
  tcase_add_loop_test(tests, finish_judges_the_whole_run_and_stays_by_it, 0,
                      sizeof endings / sizeof *endings);
  tcase_add_test(tests, findings_are_listed_with_their_lines);
  tcase_add_test(tests, wrong_calls_are_refused_and_never_pass);
  tcase_add_test(tests, a_merge_keeps_the_lines_of_findings_and_spills);
}
