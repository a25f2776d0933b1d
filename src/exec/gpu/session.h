/* The GPU session: a folder that `exec` makes for one run. It holds a link to the driver, which is how the
 * driver finds it, and a file that every process of the tree maps and adds its counts to. So a process that
 * is killed loses only the kernel that it was running. Each holds a shared lock on the file, which lasts as
 * long as its mapping. The parent trusts nothing that it reads there. */
#ifndef TE_EXEC_GPU_SESSION_H
#define TE_EXEC_GPU_SESSION_H

#include "observe/profile/profile.h"
#include "observe/stats.h"
#include "results/kernel_counts.h"
#include "results/suppressions.h"
#include <pthread.h>

#define TE_DRIVER_NAME "tileemu-opencl.so"
#define TE_GPU_SESSION_NAME "session"
#define TE_GPU_TRACE_FORMAT "%s/process-%u.bin" /* numbered from 1 */
#define TE_GPU_SOURCE_PREFIX "program-"         /* of the sources that exist only as the host's strings */

enum {
  TE_GPU_NOTES = 1152,
  TE_GPU_KERNELS = 4096,
  TE_GPU_LINES = 1024,
  TE_GPU_RUNNING = 256,
  TE_GPU_BUFFERS = 256,
  TE_GPU_TITLE_BYTES = 128
};

typedef struct te_gpu_options {
  te_settings settings;
  uint32_t lanes, threads, check, record;
  te_suppressions suppressions;
  uint32_t profile;
} te_gpu_options;

typedef enum te_gpu_note_kind {
  TE_GPU_WARNING,       /* a finding; `text` is its message */
  TE_GPU_FATAL_FINDING, /* one that stopped its kernel */
  TE_GPU_STOP,          /* any other stop; `text` is all that there is to say, as in the next three */
  TE_GPU_REFUSAL,
  TE_GPU_FAILED_BUILD,  /* a mistake that a real device would not have taken either */
  TE_GPU_FAILED_LAUNCH, /* likewise */
  TE_GPU_BANK_CONFLICTS,
  TE_GPU_NOTE_KIND_COUNT
} te_gpu_note_kind;

typedef struct te_gpu_place {
  char file[512], function[TE_GPU_TITLE_BYTES];
  uint32_t line;
} te_gpu_place;

/* Something that happened at a place, with the words of its first occurrence. */
typedef struct te_gpu_note {
  uint64_t key, count;
  uint32_t kind, code; /* a te_gpu_note_kind, and a finding's te_finding_code */
  te_gpu_place place;
  char text[1536];
} te_gpu_note;

typedef struct te_gpu_kernel {
  uint64_t key; /* a hash of its whole symbol */
  uint64_t launches, failures, work_items, instructions, multiplies, macs;
  char title[TE_GPU_TITLE_BYTES];
} te_gpu_kernel;

/* A source line of the profile. The site of its costs is a hash of its place. */
typedef struct te_gpu_line {
  te_gpu_place place;
  te_site_costs sums;
} te_gpu_line;

/* Where a running kernel was last seen. */
typedef struct te_gpu_position {
  _Atomic int32_t process; /* 0 if the slot is free */
  uint64_t launch;         /* tells it from the slot's earlier users */
  uint64_t group, groups;
  te_item_id item;
  te_gpu_place place;
} te_gpu_position;

/* A buffer that a recorded kernel was given, under the name of that parameter. */
typedef struct te_gpu_buffer {
  uint64_t address, size;
  uint32_t type;
  char name[64];
} te_gpu_buffer;

typedef struct te_gpu_session {
  te_gpu_options options;
  _Atomic uint32_t doorbell;   /* raised for a new note */
  _Atomic uint32_t interrupts; /* how often Ctrl-C has been pressed */
  _Atomic uint32_t arrivals;   /* of processes that loaded the driver */
  _Atomic uint32_t recording_failed;

  pthread_mutex_t lock; /* the drivers hold it to change the rest */
  uint32_t processes;   /* that launched a kernel */
  uint64_t started, failures, findings_dropped;
  uint64_t compile_nanoseconds, run_nanoseconds;
  te_stats stats;
  te_kernel_counts counts;
  _Atomic uint32_t note_count;
  uint32_t kernel_count, line_count, buffer_count;
  te_gpu_position running[TE_GPU_RUNNING];
  te_gpu_buffer buffers[TE_GPU_BUFFERS];
  te_gpu_kernel kernels[TE_GPU_KERNELS]; /* the last takes all that do not fit */
  te_gpu_line lines[TE_GPU_LINES];       /* likewise */
  te_gpu_note notes[TE_GPU_NOTES];
} te_gpu_session;

static inline te_gpu_options te_gpu_defaults(tileemu_target target) {
  return (te_gpu_options){.settings = {target, .rules = TILEEMU_RULES_HW, .registers = TE_GRF_MAX}};
}

#endif
