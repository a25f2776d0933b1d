/* /proc/cpuinfo: the program that opens it gets a file in memory, which describes the emulated CPU. */
#ifndef TE_EXEC_RUNTIME_CPU_CPUINFO_H
#define TE_EXEC_RUNTIME_CPU_CPUINFO_H

#include <stdbool.h>
#include <stdint.h>

#define TE_CPUINFO_PATH "/proc/cpuinfo"

bool te_names_cpuinfo(int32_t directory, const char *path);

/* Takes the result of opening the real file, and gives that of the program's call. */
int64_t te_replace_cpuinfo(int64_t opened);

/* Whether the descriptor is the latest replacement. Its status must be that of the real file, or cp would
 * think that the file had changed under it. */
bool te_stands_for_cpuinfo(int32_t file);

#endif
