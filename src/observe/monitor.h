/* The monitor: all that watches one machine. Every front end attaches one, and tells it what happens outside
 * instructions; none calls the statistics, the profiler, the checker or the recorder itself. */
#ifndef TE_OBSERVE_MONITOR_H
#define TE_OBSERVE_MONITOR_H

#include "observe/check/checker.h"
#include "observe/profile/profiler.h"
#include "observe/stats.h"

/* What is wanted, and where it goes. What it points to must outlive the monitor. */
typedef struct te_monitor_setup {
  te_stats *stats;            /* this machine's alone */
  te_finding_log log;         /* machines that never run at once may share its findings */
  const te_check_host *check; /* NULL leaves the checker off */
  te_record_sink recording;   /* without `put`, nothing is recorded */
  uint32_t thread;            /* for messages; from 1 where there are several */
} te_monitor_setup;

typedef struct te_monitor {
  te_stats *stats;
  te_record_sink recording;
  const te_machine *machine;
  te_profiler profiler; /* off without its `profile` */
  te_checker checker;
} te_monitor;

/* Call after te_machine_init. The monitor must not move afterwards. */
void te_monitor_attach(te_monitor *monitor, te_machine *machine, const te_monitor_setup *setup);

/* Turns the profiler on for an attached machine, or off with all zero. */
void te_monitor_profile(te_monitor *monitor, te_machine *machine, const te_profiler *profiler);

/* Whether it only counts and times. Then a step that is cut short and started again does no harm. */
static inline bool te_monitor_only_counts(const te_monitor *monitor) {
  return !monitor->checker.host && !monitor->recording.put;
}

/* Whether the checker is on, and sees what happens now. */
static inline bool te_monitor_checks(const te_monitor *monitor) {
  return monitor->checker.host && !monitor->checker.host->paused;
}

/* Tells of bytes that have been set other than by an instruction; `address` and `size` are as in a data
 * record. TE_SPACE_CONFIG stands for the configuration and all the tiles, and needs no bytes. */
void te_monitor_wrote(te_monitor *monitor, te_space space, uint64_t address, const uint8_t *bytes,
                      uint32_t size);

/* Tells of a tile or Xe registers that have been read other than by an instruction. */
void te_monitor_read(te_monitor *monitor, te_space space, uint64_t address, uint32_t size);

/* Tells that an Xe machine goes on with other work, whose counts and findings must not depend on what ran
 * before. */
void te_monitor_restart(te_monitor *monitor);

/* Tells of an x86 prefetch. While the tiles are not configured, it is taken to be no part of a kernel. */
void te_monitor_prefetch(te_monitor *monitor, const te_prefetch_record *prefetch);

/* Counts a finding that the front end has made. */
static inline void te_monitor_report(te_monitor *monitor, const te_finding *finding) {
  te_log_finding(&monitor->checker.log, finding);
}

#endif
