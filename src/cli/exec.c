/* tileemu exec: runs an unmodified program as if the CPU had AMX. */
#include "cli/exec.h"
#include "cli/commands.h"
#include "command/process.h"
#include "config.h"
#include "exec/gpu/gpu.h"
#include "exec/parent/parent.h"
#include "num/backend.h"
#include <stdlib.h>
#include <string.h>

static const char *permission_name(uint32_t value) {
  static const char *const names[] = {"warn", "strict", "granted", "denied"};
  return names[value];
}

static const char *switch_name(uint32_t value) {
  return value ? "on" : "off";
}

static bool set_permission(void *context, const char *value, te_error *error) {
  static const te_vocabulary names = {"permission", TE_PERMISSION_DENIED + 1, permission_name};
  uint32_t permission;
  if (!te_parse_name(&names, value, &permission, error)) return false;
  ((te_exec_request *)context)->session.permission = (te_permission)permission;
  return true;
}

static bool set_xcr0(void *context, const char *value, te_error *error) {
  static const te_vocabulary names = {"setting", 2, switch_name};
  uint32_t on;
  if (!te_parse_name(&names, value, &on, error)) return false;
  ((te_exec_request *)context)->session.xcr0_off = !on;
  return true;
}

static bool add_shown(te_shown_modules *shown, const char *item, size_t length, te_error *error) {
  static const char *const rules[] = {
      [TE_SHOW_AUTO] = "auto", [TE_SHOW_ALL] = "all", [TE_SHOW_NONE] = "none"};
  for (uint32_t rule = 0; rule < sizeof rules / sizeof *rules; rule++) {
    if (strlen(rules[rule]) != length || strncmp(item, rules[rule], length) != 0) continue;
    shown->rule = (te_shown_rule)rule;
    return true;
  }
  if (length == 0 || length >= TE_SHOWN_NAME_BYTES || memchr(item, '/', length))
    return TE_FAIL(error,
                   "'%.*s' is not auto, all, none, or up to %d bytes of a file's name without its folder",
                   (int)length, item, TE_SHOWN_NAME_BYTES - 1);
  if (shown->name_count == TE_SHOWN_NAMES)
    return TE_FAIL(error, "at most %d modules can be named", TE_SHOWN_NAMES);
  memcpy(shown->names[shown->name_count++], item, length);
  return true;
}

static bool set_avx512(void *context, const char *value, te_error *error) {
  te_shown_modules *shown = &((te_exec_request *)context)->session.shown;
  *shown = (te_shown_modules){.rule = TE_SHOW_NONE};
  for (;; value++) {
    const size_t length = strcspn(value, ",");
    if (!add_shown(shown, value, length, error)) return false;
    value += length;
    if (!*value) return true;
  }
}

static const char *flag_name(uint32_t flag) {
  return *te_cpuid_bits[flag].name ? te_cpuid_bits[flag].name : NULL;
}

static bool set_feature(void *context, const char *value, te_error *error) {
  static const te_vocabulary names = {"feature", TE_CPU_FLAG_COUNT, flag_name};
  for (;; value++) {
    const size_t length = strcspn(value, ",");
    uint32_t flag;
    if (length < 2 || (*value != '+' && *value != '-'))
      return TE_FAIL(error, "'%.*s' is not +NAME or -NAME, with a name from /proc/cpuinfo", (int)length,
                     value);
    if (!te_name_read(&names, value + 1, length - 1, &flag, error)) return false;
    te_cpu_change(&((te_exec_request *)context)->session.changes, (te_cpu_flag)flag, *value == '+');
    value += length;
    if (!*value) return true;
  }
}

static const char *host_name(uint32_t value) {
  return value ? "avx2" : "native";
}

static bool set_host(void *context, const char *value, te_error *error) {
  static const te_vocabulary names = {"host", 2, host_name};
  uint32_t avx2;
  if (!te_parse_name(&names, value, &avx2, error)) return false;
  ((te_exec_request *)context)->session.avx2_host = avx2;
  return !avx2 || te_backend_available(TILEEMU_BACKEND_AVX2) || TE_FAIL(error, "this CPU lacks AVX2");
}

static bool set_require_amx(void *context, const char *value, te_error *error) {
  (void)value;
  (void)error;
  return ((te_exec_request *)context)->require_amx = true;
}

static const char *tile_mnemonic(uint32_t id) {
  return te_ops[id].mnemonic;
}

static bool set_must_run(void *context, const char *value, te_error *error) {
  static const te_vocabulary names = {"tile instruction", TE_OPCODE_LIMIT, tile_mnemonic};
  for (;; value++) {
    const size_t length = strcspn(value, ",");
    uint32_t id;
    if (!te_name_read(&names, value, length, &id, error)) return false;
    ((te_exec_request *)context)->must_run[id] = true;
    value += length;
    if (!*value) return true;
  }
}

static bool set_mix(void *context, const char *value, te_error *error) {
  (void)error;
  ((te_exec_request *)context)->mix = value;
  return true;
}

/* The program's environment is made from tileemu's own. */
static bool set_variable(void *context, const char *value, te_error *error) {
  (void)context;
  const size_t length = strcspn(value, "=");
  if (length == 0 || !value[length]) return TE_FAIL(error, "'%s' is not NAME=VALUE", value);
  char *name = strndup(value, length);
  const bool set = name && setenv(name, value + length + 1, true) == 0;
  free(name);
  return set || TE_FAIL(error, "out of memory");
}

static bool set_gdb(void *context, const char *value, te_error *error) {
  te_exec_request *request = context;
  if (value || !request->gdb) request->gdb = value ? value : "gdb -q";
  request->session.gdb = true;
  return *request->gdb || TE_FAIL(error, "the command is empty");
}

const te_command_line te_exec_command_line = {
    .name = "exec",
    .usage = "[options] -- PROGRAM [ARGUMENTS]",
    .about = "Runs a Linux x86-64 program, and all that it starts, as if the CPU had AMX. With --target bmg "
             "or pvc,\n"
             "any Linux program finds that GPU as its OpenCL device instead. Its input, output, exit status "
             "and signal\n"
             "pass through, and the summary goes to standard error. The status is 125 if tileemu fails, 126 "
             "if the\n"
             "program cannot be run, and 127 if it is not found.",
    .examples = "  tileemu exec -- ./my_test\n"
                "  tileemu exec --require-amx --permission strict --json report.json -- ctest\n"
                "  tileemu exec --target gnr --record trace.bin -- ./gemm 256\n"
                "  tileemu exec --avx512 auto,libblas -- python model.py\n"
                "  tileemu exec --check -- ./my_test\n"
                "  tileemu exec --profile-out callgrind.out -- ./gemm 256\n"
                "  tileemu exec --gdb-command 'gdb -batch -ex run -ex bt' -- ./my_test\n"
                "  tileemu exec --target bmg --check --must-run dpas -- ./my_opencl_test\n"
                "  tileemu -spr -- ./my_test\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_JSON |
              TE_OPTIONS_CHECK | TE_OPTIONS_RECORD | TE_OPTIONS_QUIET | TE_OPTIONS_RULES |
              TE_OPTIONS_KERNELS | TE_OPTIONS_PROFILE | TE_OPTIONS_PROFILE_OUT,
    .options =
        (const te_option[]){
            {"require-amx", 0, NULL, "exit with 125, and say why, if no tile multiply ran", set_require_amx},
            {"must-run", 0, "MNEMONIC,...", "exit with 125 unless each of these tile instructions ran",
             set_must_run},
            {"mix", 0, "FILE", "write the count of each tile instruction, laid out as by Intel SDE", set_mix},
            {"env", 0, "NAME=VALUE", "set a variable of the program's environment", set_variable},
            {"permission", 0, "MODE",
             "tile use without arch_prctl: warn (default), strict or granted; denied refuses it",
             set_permission},
            {"xcr0", 0, "on|off", "off shows AMX as disabled by the operating system", set_xcr0},
            {"avx512", 0, "LIST",
             "the modules that see the target's AVX-512 and model: auto (default), all, none, or names",
             set_avx512},
            {"feature", 0, "+NAME,-NAME", "show or hide CPU features, by the names of /proc/cpuinfo",
             set_feature},
            {"host", 0, "native|avx2", "avx2 uses nothing newer of this CPU, and emulates all AVX-512",
             set_host},
            {"gdb", 0, NULL, "run the program in gdb, which gains `tile config` and `tile print`", set_gdb},
            {"gdb-command", 0, "COMMAND", "the same, with this shell command in place of `gdb -q`", set_gdb},
            {0}},
    .min_operands = 1,
    .max_operands = -1,
};

static bool is_standard_output(const char *path) {
  return path && strcmp(path, "-") == 0;
}

static bool suits_target(const te_exec_request *request, te_error *error) {
  static const te_session_options untouched;
  const te_options *options = &request->options;
  const te_settings *settings = &options->overrides.settings;
  const te_target *target = &te_targets[settings->target];
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both began as zero bytes */
  const bool changes_cpu = memcmp(&request->session, &untouched, sizeof untouched) != 0;
  if (target->xe && (request->require_amx || request->mix || changes_cpu))
    return TE_FAIL(error,
                   "%s is a GPU, and the CPU is left as it is: leave out --require-amx, --mix, --permission, "
                   "--xcr0, --avx512, "
                   "--feature, --host and --gdb. To step through kernels, use --record and debug",
                   target->name);
  if (!target->xe && (options->lanes || options->threads || options->overrides.has_rules))
    return TE_FAIL(error, "--lanes, --threads and --rules are for the GPU targets, and %s is a CPU",
                   target->name);
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (request->must_run[id] && te_opcode_is_xe((tileemu_opcode)id) == !target->xe)
      return TE_FAIL(error, "--must-run: %s is not an instruction of %s", te_ops[id].mnemonic, target->name);
  return te_numerics_suit(settings->numerics, settings->target) ||
         TE_FAIL(error, target->xe ? "DPAS has the numerics exact, chain, stage and wide"
                                   : "AMX has the numerics silicon and llvm");
}

static bool complete(te_exec_request *request, te_error *error) {
  if (!suits_target(request, error)) return false;
  const te_options *options = &request->options;
  const te_settings *settings = &options->overrides.settings;
  request->session.settings = *settings;
  if (request->session.avx2_host && settings->backend != TILEEMU_BACKEND_REFERENCE)
    request->session.settings.backend = TILEEMU_BACKEND_AVX2;
  request->session.record = options->record != NULL;
  request->session.profile = options->profile;
  request->session.check = options->check;
  request->session.xcr0_off |= te_removed_with(&request->session.changes, TE_CPU_AMX_TILE) != TE_CPU_NONE;
  const char *without = getenv("TILEEMU_WITHOUT");
  request->session.no_dispatch = without && strstr(without, "dispatch");
  request->session.no_cpuid_faults = without && strstr(without, "cpuid-faults");
  if (request->mix) te_claim_output(request->mix, NULL);
  if (!te_claims_agree(error)) return false;
  if (is_standard_output(options->record))
    return TE_FAIL(error, "--record needs a file, since standard output is the program's");
  return true;
}

int te_command_exec(int argc, char **argv) {
  te_exec_request request = {0};
  te_error error;
  const te_parsed parsed = te_parse_options(&te_exec_command_line, argc, argv, &request, &request.options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  if (!complete(&request, &error)) return te_wrong_call(&te_exec_command_line, &error);
#ifdef __linux__
  if (te_xe_target_of(request.session.settings.target))
    return te_exec_gpu(&request.options, request.must_run);
#endif
#ifdef HAVE_ZYDIS
  return te_exec(&request);
#else
  fputs("tileemu: exec was left out of this build: it needs x86-64 Linux and Zydis (Debian: libzydis-dev). "
        "On any\n"
        "host, a program can be rebuilt with <tileemu/amxintrin.h> instead\n",
        stderr);
  return TE_EXIT_EMULATOR;
#endif
}
