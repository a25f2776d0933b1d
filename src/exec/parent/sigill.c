/* The words for a SIGILL that is not a tile instruction's fault. */
#include "exec/parent/parent.h"
#include "text/print.h"
#include <inttypes.h>

static void print_targets_with(te_cpu_flag flag) {
  const char *separator = "; try --target ";
  for (uint32_t id = 0; id < TE_TARGET_COUNT; id++) {
    if (!te_is_target_of(TE_FAMILY_AMX, id) || !te_chip_has((tileemu_target)id, flag)) continue;
    fprintf(stderr, "%s%s", separator, te_targets[id].name);
    separator = " or ";
  }
}

/* Compilers and manuals spell these otherwise than /proc/cpuinfo and --feature do. */
static const char *title_of(te_cpu_flag flag) {
  return flag == TE_CPU_APX ? " (Intel APX)" : flag == TE_CPU_AVX10_2 ? " (Intel AVX10.2)" : "";
}

void te_print_missing_flag(const te_session_options *options, te_cpu_flag flag) {
  const te_target *target = &te_targets[options->settings.target];
  const te_cpuid_bit *bit = &te_cpuid_bits[flag];
  const te_cpu_flag removed = te_removed_with(&options->changes, flag);
  if (removed != TE_CPU_NONE) {
    fprintf(stderr, "--feature -%s hides %s", te_cpuid_bits[removed].name,
            removed == flag ? "it" : bit->name);
  } else if (!te_cpu_has(target->id, &options->changes, flag)) {
    fprintf(stderr, "target %s (%s) has no %s%s", target->name, target->title, bit->name, title_of(flag));
    print_targets_with(flag);
  } else if (bit->supply == TE_SUPPLY_SYSTEM) {
    fprintf(stderr, "%s takes the operating system's help, so exec does not provide it; test for it in CPUID",
            bit->name);
  } else {
    fprintf(stderr, "this host lacks %s, and exec does not emulate it; test for it in CPUID", bit->name);
  }
}

static void print_cause(const te_parent *parent, const te_message *message) {
  const te_sigill_report *report = &message->sigill;
  switch (report->cause) {
  case TE_SIGILL_FEATURE:
    te_print_missing_flag(&parent->request->session, report->flag);
    break;
  case TE_SIGILL_ON_PURPOSE:
    fputs("this instruction is there to trap: compilers use it for __builtin_trap, failed checks and "
          "undefined behaviour",
          stderr);
    break;
  case TE_SIGILL_NO_INSTRUCTION:
    fputs("these bytes start no valid instruction; the program may have jumped into data", stderr);
    break;
  case TE_SIGILL_HOST:
    fputs("the host does not run this instruction in a user program, and exec does not emulate it", stderr);
    break;
  case TE_SIGILL_NO_PERMISSION:
    fputs("it loads tile data, for which the process has no permission; call arch_prctl(ARCH_REQ_XCOMP_PERM, "
          "18) first",
          stderr);
    break;
  case TE_SIGILL_SENT:
    if (report->sender == message->process)
      fputs("the process sent it to itself, as a handler may after it has caught one", stderr);
    else
      fprintf(stderr, "process %" PRId32 " sent it; no instruction is at fault", report->sender);
    break;
  }
}

bool te_is_sound_sigill(const te_sigill_report *report) {
  return (uint32_t)report->cause <= TE_SIGILL_SENT &&
         (report->cause != TE_SIGILL_FEATURE || (uint32_t)report->flag < TE_CPU_FLAG_COUNT);
}

void te_print_sigill(const te_parent *parent, te_message *message) {
  te_sigill_report *report = &message->sigill;
  report->instruction[sizeof report->instruction - 1] = '\0';
  te_print_site(stderr, &parent->results.scene, message->site);
  fputs(report->cause == TE_SIGILL_FEATURE ? ": #UD" : ": SIGILL", stderr);
  if (*report->instruction) fputs(": ", stderr);
  te_print_safe(stderr, report->instruction);
  fprintf(stderr, " (thread %" PRIu32 ")\n  ", report->thread);
  print_cause(parent, message);
  putc('\n', stderr);
}
