/* Puts right what the dynamic linker gets wrong for having an auditor, or for seeing the host's CPU. */
#include "exec/runtime/load/loader.h"
#include "exec/runtime/access.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/shared/environment.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#endif

#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

enum {
  AUX_LEAST_SIGNAL_STACK = 51, /* AT_MINSIGSTKSZ */
  DEFAULT_SPARE_TLS = 512,
  TLS_MARGIN = 1024, /* what libraries that are loaded later would have had */
  SETTINGS_SEARCHED = 8
};

/* The dynamic linker's settings. Their layout is private, but they start with a few words of known content.
 */
extern uint64_t _rtld_global_ro[] __attribute__((weak));

static char **arguments, **variables;

static void show_signal_stack_size(void) {
  const uint64_t needed = TE_SIGNAL_STACK_NEEDED;
  char **end = variables;
  while (*end) end++;
  for (Elf64_auxv_t *entry = (Elf64_auxv_t *)(end + 1); entry->a_type != AT_NULL; entry++) {
    const uint64_t host = entry->a_un.a_val;
    if (entry->a_type != AUX_LEAST_SIGNAL_STACK || host >= needed) continue;
    entry->a_un.a_val = needed;
    /* Its copy, which sysconf reads, follows the page size. */
    for (uint32_t i = 0; _rtld_global_ro && i < SETTINGS_SEARCHED; i++)
      if (_rtld_global_ro[i] == TE_PAGE_BYTES && _rtld_global_ro[i + 1] == host)
        te_access_write(te_address(&_rtld_global_ro[i + 1]), &needed, sizeof needed);
  }
}

/* CPU_FEATURE_ACTIVE reads the dynamic linker's record of CPUID. The C library itself uses none of these
 * bits. */
static void show_tile_features(void) {
#ifdef CPU_FEATURE_ACTIVE
  const te_target *target = &te_targets[te_runtime.options.settings.target];
  for (const te_cpuid_bit *bit = te_cpuid_bits; bit < te_cpuid_bits + TE_CPU_FLAG_COUNT; bit++) {
    if (bit->group != TE_CPUID_AMX || bit->leaf != TE_LEAF_FEATURES) continue;
    const struct cpuid_feature *record =
        __x86_get_cpuid_feature_leaf(bit->subleaf ? CPUID_INDEX_7_ECX_1 : CPUID_INDEX_7);
    struct cpuid_feature shown = *record;
    const bool present = te_target_has(target, bit->feature);
    te_cpuid_set(shown.cpuid_array, bit, present);
    te_cpuid_set(shown.active_array, bit, present && !te_runtime.options.xcr0_off);
    te_access_write(te_address(record), &shown, sizeof shown);
  }
#endif
}

void te_loader_start(char **argv, char **environment) {
  arguments = argv;
  variables = environment;
  if (!te_runtime.options.xcr0_off) show_signal_stack_size();
  show_tile_features();
}

const char *te_loader_program_name(void) {
  return arguments[0] ? arguments[0] : "";
}

static bool needs_static_tls(const Elf64_Dyn *dynamic) {
  for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
    if (dynamic->d_tag == DT_FLAGS) return dynamic->d_un.d_val & DF_STATIC_TLS;
  return false;
}

/* The last setting counts. */
static uint64_t spare_tls(void) {
  uint64_t spare = DEFAULT_SPARE_TLS;
  const char *at = te_environment_get(variables, "GLIBC_TUNABLES");
  while (at && (at = strstr(at, TLS_TUNABLE))) {
    at += strlen(TLS_TUNABLE);
    spare = te_read_digits(&at, 10);
  }
  return spare;
}

/* If this fails, the dynamic linker goes on to complain. */
static void start_again(uint64_t spare) {
  char setting[] = TLS_TUNABLE "00000000000000000000";
  te_put_digits(setting + strlen(TLS_TUNABLE), spare, 10);
  const te_variable_edit edit = {"GLIBC_TUNABLES", setting, true};
  char **environment =
      te_environment_edit(variables, &edit, 1, te_map_pages(te_environment_size(variables, &edit, 1)));
  char program[PATH_MAX] = "";
  if (getauxval(AT_BASE))
    TE_SYSTEM(readlink, te_address("/proc/self/exe"), te_address(program), sizeof program - 1);
  te_execve(te_self(), SYS_execve,
            (const uint64_t[6]){te_address(program), te_address(arguments), te_address(environment)});
}

void te_loader_make_room_for_tls(const te_module *module, const Elf64_Dyn *dynamic) {
  static uint64_t needed;
  const Elf64_Phdr *tls = te_module_segment(module, PT_TLS);
  if (!tls || module->is_system || !needs_static_tls(dynamic)) return;
  needed += tls->p_memsz + tls->p_align;
  if (needed > spare_tls()) start_again(needed + TLS_MARGIN);
}
