/* Makes the text of /proc/cpuinfo for the emulated CPU out of the host's. */
#ifndef TE_EXEC_RUNTIME_CPU_CPUINFO_TEXT_H
#define TE_EXEC_RUNTIME_CPU_CPUINFO_TEXT_H

#include "x86/cpuid.h"
#include <stddef.h>

typedef struct te_cpuinfo {
  bool shown[TE_CPU_FLAG_COUNT];
  uint32_t highest_leaf;
  bool is_target; /* otherwise the host's identity and its other flags stay, and the rest here is not read */
  uint32_t version, cache_kib;
  char vendor[13], brand[49];
} te_cpuinfo;

/* Returns the size of the whole text, of which it writes at most `room` bytes. */
size_t te_rewrite_cpuinfo(const te_cpuinfo *cpu, const char *host_text, size_t size, char *into, size_t room);

#endif
