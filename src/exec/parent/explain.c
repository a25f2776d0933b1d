/* Advice that only `exec` can give: about the compiler, and about a run in which nothing was multiplied. */
#include "command/process.h"
#include "exec/parent/parent.h"
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* GCC 12 tells itself that _tile_loadconfig reads 8 bytes. Without debug information it may be any compiler.
 */
static bool may_drop_config_stores(te_parent *parent, te_site site) {
  const char *compiler = te_symbolizer_place(parent->symbolizer, site).compiler;
  const char *version = strchr(compiler, ' ');
  if (te_site_module(site) == 0) return false;
  if (!*compiler) return true;
  version = version && strncmp(compiler, "GNU C", 5) == 0 ? strchr(version + 1, ' ') : NULL;
  return version && strtol(version, NULL, 10) <= 13 && strstr(compiler, " -O") && !strstr(compiler, " -O0");
}

static bool has_no_tiles(const te_tile_config *config) {
  for (uint32_t tile = 0; tile < TE_TILES; tile++)
    if (config->rows[tile]) return false;
  return true;
}

void te_print_fault_hints(te_parent *parent, const te_fault_report *report) {
  const te_rule rule = report->fault.rule;
  const bool garbage = report->fault.kind == TILEEMU_FAULT_GP && rule != TE_RULE_PALETTE;
  const bool empty = rule == TE_RULE_TILE_EMPTY && has_no_tiles(&report->config);
  if ((garbage || empty) && may_drop_config_stores(parent, garbage ? report->op.site : report->config_site))
    fputs("  if this is not what the source stores: GCC 12's _tile_loadconfig claims to read only 8 bytes, "
          "so the\n"
          "  optimizer drops the stores to the other 56; put __asm__ volatile(\"\" : : \"r\"(&config) : "
          "\"memory\") before it\n",
          stderr);
  if (rule == TE_RULE_XFD && (parent->session->flags & TE_SESSION_REFUSED_PERMISSION))
    fputs("  an earlier request for the permission failed; check the result of arch_prctl\n", stderr);
}

static te_cpu_flag first_removed(const te_cpu_changes *changes) {
  te_cpu_flag flag = 0;
  while (flag < TE_CPU_FLAG_COUNT && !changes->removed[flag]) flag++;
  return flag;
}

/* It went by what it was told of the CPU. */
static void print_why_it_never_asked(const te_session_options *options, uint32_t flags) {
  const te_cpu_flag removed = first_removed(&options->changes);
  fputs(flags & TE_SESSION_ASKED_CPUID ? "the program read CPUID but never asked for the permission"
                                       : "the program never looked for AMX in CPUID",
        stderr);
  fputs("; it may be built without AMX", stderr);
  if (removed != TE_CPU_NONE)
    fprintf(stderr, ", or want %s, which --feature hides", te_cpuid_bits[removed].name);
  else if (flags & TE_SESSION_ASKED_CPUID && options->shown.rule != TE_SHOW_ALL)
    fputs(", or want AVX-512 too, which --avx512 all shows to every module", stderr);
}

void te_print_why_none(const te_parent *parent, const te_stats *stats, int wait_status) {
  const te_session_options *options = &parent->request->session;
  const uint32_t flags = parent->session->flags;
  if (stats->faults) {
    fputs("a tile instruction faulted first", stderr);
  } else if (WIFSIGNALED(wait_status) && !te_any_unemulated(parent)) {
    fprintf(stderr, "the program died first, of signal %d (%s)", WTERMSIG(wait_status),
            strsignal(WTERMSIG(wait_status)));
  } else if (te_stats_instructions(stats)) {
    fputs("the program only configured, loaded or stored tiles", stderr);
  } else if (te_removed_with(&options->changes, TE_CPU_AMX_TILE) != TE_CPU_NONE) {
    fputs("--feature hid AMX", stderr);
  } else if (options->xcr0_off) {
    fputs("--xcr0 off showed AMX as disabled", stderr);
  } else if (flags & TE_SESSION_REFUSED_PERMISSION) {
    fputs(options->permission == TE_PERMISSION_DENIED ? "--permission denied refused the program's request"
                                                      : "the program's request for permission failed",
          stderr);
  } else if (te_any_unemulated(parent)) {
    te_print_unemulated(parent);
  } else if (WEXITSTATUS(wait_status) == TE_EXIT_NOT_FOUND) {
    fputs("the program ended with status 127, as when a library or a command is not found", stderr);
  } else if (flags & TE_SESSION_ASKED_PERMISSION) {
    fputs("the program was given the permission but took another path; its types or sizes may not suit AMX",
          stderr);
  } else {
    print_why_it_never_asked(options, flags);
  }
}
