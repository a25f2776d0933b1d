/* The tileemu program: picks the subcommand. */
#include "cli/commands.h"
#include "command/process.h"
#include "config.h"
#include <string.h>

static const struct {
  const char *name;
  te_command_fn *function;
  const char *about;
} commands[] = {
    {"run", te_command_run, "Run a trace, check its expectations and print statistics"},
    {"launch", te_command_launch, "Compile and run an OpenCL C or MLIR kernel"},
    {"exec", te_command_exec, "Run a program as if the CPU had AMX"},
    {"asm", te_command_asm, "Turn a text trace into a binary one"},
    {"disasm", te_command_disasm, "Print a trace as text"},
    {"debug", te_command_debug, "Step through a trace, forward and backward"},
    {"view", te_command_view, "See a trace as heat maps, in a window or a picture"},
    {"diff", te_command_diff, "Find the first instruction and element at which two traces differ"},
    {"scan", te_command_scan, "List the AMX and AVX-512 in a binary, and what exec could not run"},
    {"info", te_command_info, "Print the features, limits and legal shapes of a target"},
    {"selftest", te_command_selftest, "Compare the fast paths with the reference, and with real AMX"},
};

static const char *command_name(uint32_t index) {
  return commands[index].name;
}

static const te_vocabulary command_names = {"command", sizeof commands / sizeof *commands, command_name};

static void print_help(FILE *out) {
  fputs("Usage: tileemu COMMAND [options] ARGUMENTS\n"
        "       tileemu [CHIP] [options] -- PROGRAM    as Intel SDE is called: see tileemu -help\n\n"
        "An instruction-accurate emulator of Intel AMX and the Xe2 matrix unit.\n\nCommands:\n",
        out);
  for (uint32_t i = 0; i < command_names.count; i++)
    fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].about);
  fputs("\nExamples:\n"
        "  tileemu run trace.bin\n"
        "  tileemu exec --check -- ./my_test\n"
        "  tileemu run --help\n"
        "  tileemu --version\n",
        out);
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    print_help(stderr);
    return TE_EXIT_USAGE;
  }
  if (strcmp(argv[1], "--version") == 0) {
    puts(PACKAGE_STRING);
    return TE_EXIT_OK;
  }
  const bool help =
      strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
  if (!help && argv[1][0] == '-') return te_command_sde(argc, argv);
  if (help && argc == 2) {
    print_help(stdout);
    return TE_EXIT_OK;
  }
  uint32_t index;
  te_error error;
  if (!te_parse_name(&command_names, argv[help ? 2 : 1], &index, &error)) {
    te_error_prefix(&error, "tileemu: ");
    return te_complain(&error);
  }
  if (help) return commands[index].function(2, (char *[]){argv[2], "--help", NULL});
  return commands[index].function(argc - 1, argv + 1);
}

int main(int argc, char **argv) {
  return te_finish(dispatch(argc, argv));
}
