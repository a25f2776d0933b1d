/* `tileemu debug`: feeds the debugger from scripts, a pipe or a terminal. */
#include "cli/commands.h"
#include "cli/prompt.h"
#include "command/process.h"
#include "text/scanner.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct script {
  const char *text; /* a path, or a command */
  bool is_file;
} script;

typedef struct request {
  TE_LIST(script) scripts;
  bool interactive;
} request;

static volatile sig_atomic_t interrupted;

static bool add_script(request *wanted, script added, te_error *error) {
  return TE_LIST_ADD(wanted->scripts, added) || TE_FAIL(error, "out of memory");
}

static bool set_file(void *context, const char *value, te_error *error) {
  return add_script(context, (script){value, true}, error);
}

static bool set_command(void *context, const char *value, te_error *error) {
  return add_script(context, (script){value, false}, error);
}

TE_FLAG_SETTER(set_interactive, request, interactive)

static const te_option OPTIONS[] = {
    {"command", 'x', "FILE", "run the commands in FILE, then leave", set_file},
    {"eval", 'e', "COMMAND", "run COMMAND, then leave; -x and -e run in the order given", set_command},
    {"interactive", 'i', NULL, "after -x and -e, go on to read commands", set_interactive},
    {0}};

static const te_command_line LINE = {
    .name = "debug",
    .usage = "[options] TRACE",
    .about =
        "Steps through a text trace or a recording, forward and backward, with gdb's commands. It starts\n"
        "before the first instruction. Type `help` at its prompt.",
    .examples = "  tileemu debug gemm.tasm\n"
                "  tileemu debug run.bin -e 'break nan' -e continue -e 'explain tmm0[3,5]'\n"
                "  echo 'step 5' | tileemu debug gemm.tasm\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
              TE_OPTIONS_SUPPRESS | TE_OPTIONS_LIMITS,
    .options = OPTIONS,
    .min_operands = 1,
    .max_operands = 1};

typedef enum ending { WENT_THROUGH, TOLD_TO_QUIT, UNREADABLE } ending;

static ending run_stream(te_debugger *debugger, FILE *stream, const char *name, te_error *error) {
  te_scanner in = {.stream = stream, .longest_line = UINT64_MAX, .error = error};
  ending result = WENT_THROUGH;
  for (te_next next;
       result == WENT_THROUGH && !ferror(stdout) && (next = te_scan_line(&in)) != TE_NEXT_END;) {
    if (next == TE_NEXT_ERROR) {
      te_prefix_line(&in, name);
      result = UNREADABLE;
    } else if (te_debugger_execute(debugger, in.at) == TE_QUIT) {
      result = TOLD_TO_QUIT;
    }
    fflush(stdout); /* a program at the other end of the pipe may be waiting for it */
  }
  free(in.text);
  return result;
}

static ending run_file(te_debugger *debugger, const char *path, te_error *error) {
  if (strcmp(path, "-") == 0) return run_stream(debugger, stdin, "<stdin>", error);
  FILE *stream = fopen(path, "r");
  if (!stream) {
    te_error_set(error, "%s: %s", path, strerror(errno));
    return UNREADABLE;
  }
  const ending result = run_stream(debugger, stream, path, error);
  fclose(stream);
  return result;
}

static void on_interrupt(int signal_number) {
  (void)signal_number;
  interrupted = 1;
}

static bool run_commands(te_debugger *debugger, const request *wanted, te_error *error) {
  ending result = WENT_THROUGH;
  for (uint64_t i = 0; i < wanted->scripts.count && result == WENT_THROUGH; i++) {
    const script *next = &wanted->scripts.items[i];
    if (next->is_file)
      result = run_file(debugger, next->text, error);
    else if (te_debugger_execute(debugger, next->text) == TE_QUIT)
      result = TOLD_TO_QUIT;
  }
  if (result != WENT_THROUGH || (wanted->scripts.count && !wanted->interactive)) return result != UNREADABLE;
  if (!isatty(STDIN_FILENO)) return run_file(debugger, "-", error) != UNREADABLE;
  if (!wanted->scripts.count) {
    puts("Type `help` for the commands.");
    te_debugger_show_position(debugger);
  }
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
  te_prompt(debugger, &interrupted);
  return true;
}

static int debug(const te_options *options, const request *wanted) {
  te_error error;
  const char *path = options->operands[0];
  if (strcmp(path, "-") == 0 && (!wanted->scripts.count || wanted->interactive)) {
    te_error_set(&error, "tileemu debug: the trace is on standard input, so the commands need -x or -e");
    return te_complain(&error);
  }
  te_timeline *timeline =
      te_timeline_open(path, &options->overrides, &options->limits, &options->suppressions, &error);
  if (!timeline) return te_complain(&error);
  te_debugger *debugger = te_debugger_create(timeline, stdout, stderr, &interrupted);
  int status = TE_EXIT_OK;
  if (!(debugger ? run_commands(debugger, wanted, &error) : TE_FAIL(&error, "out of memory")))
    status = te_complain(&error);
  else if (timeline->broken || timeline->cut_short)
    status = te_debugger_told_of_error(debugger) ? TE_EXIT_USAGE : (int)te_complain(&timeline->error);
  te_debugger_destroy(debugger);
  te_timeline_destroy(timeline);
  return status;
}

int te_command_debug(int argc, char **argv) {
  request wanted = {0};
  te_options options;
  const te_parsed parsed = te_parse_options(&LINE, argc, argv, &wanted, &options);
  int status = parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  if (parsed == TE_PARSED_RUN) status = debug(&options, &wanted);
  free(wanted.scripts.items);
  return status;
}
