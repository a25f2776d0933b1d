/* A session: the memory that tileemu shares with the runtime in every process of the tree.
 *
 * Counts and records are written straight into it, so nothing is lost when a process is killed. The program
 * can scribble on it too: the parent checks every index and string that it reads from here. */
#ifndef TE_EXEC_SHARED_SESSION_H
#define TE_EXEC_SHARED_SESSION_H

#include "exec/shared/status.h"
#include "exec/shared/variables.h"
#include "observe/findings.h"
#include "observe/profile/pipeline.h"
#include "observe/stats.h"
#include "report/message.h"
#include "x86/cpuid.h"
#include <pthread.h>
#include <stdatomic.h>

enum {
  TE_SESSION_SLOTS = 1024,
  TE_SESSION_MODULES = 1024,
  TE_SESSION_KERNELS = 2048, /* of generated code */
  TE_SESSION_COUNTERS = 16384,
  TE_SESSION_MAILBOXES = 32,
  TE_SESSION_PATH = 1024,
  TE_SESSION_CALLERS = 12,
  TE_RING_BYTES = 1 << 20,
  TE_SIGNAL_STACK_WITHOUT_TILES = 3632,
  TE_SIGNAL_STACK_NEEDED = 11952 /* Linux's signal frame with tile data in it */
};

typedef enum te_permission {
  TE_PERMISSION_WARN,
  TE_PERMISSION_STRICT,
  TE_PERMISSION_GRANTED,
  TE_PERMISSION_DENIED
} te_permission;

/* Which modules see the target's AVX-512 and model: those that the rule picks, and those that are named. */
typedef enum te_shown_rule { TE_SHOW_AUTO, TE_SHOW_ALL, TE_SHOW_NONE } te_shown_rule;

enum { TE_SHOWN_NAMES = 16, TE_SHOWN_NAME_BYTES = 64 };

typedef struct te_shown_modules {
  te_shown_rule rule;
  uint32_t name_count;
  char names[TE_SHOWN_NAMES][TE_SHOWN_NAME_BYTES]; /* each is the start of a file's name */
} te_shown_modules;

typedef struct te_session_options {
  te_settings settings; /* with the backend resolved */
  te_permission permission;
  te_shown_modules shown;
  te_cpu_changes changes; /* of --feature */
  bool avx2_host;         /* the host is treated as if it had nothing past AVX2 */
  bool xcr0_off;
  bool no_dispatch, no_cpuid_faults; /* the runtime does without these, as it must on some hosts */
  bool record, check, profile;
  bool gdb; /* ordinary code runs only where it stands, so that breakpoints in it are hit */
  te_code_set disabled_findings;
  char heap_library[TE_SESSION_PATH]; /* to be preloaded; empty if heap blocks are not wanted */
} te_session_options;

/* A site is a module's number, from 1, above an address as its ELF file gives it. Code outside every module
 * has its real address, under number 0 or under TE_SITE_GENERATED plus the number of its kernel. */
enum { TE_SITE_MODULE_SHIFT = 48, TE_SITE_GENERATED = 1 << 15 };

static inline te_site te_site_of(uint32_t module, uint64_t address) {
  return (uint64_t)module << TE_SITE_MODULE_SHIFT | address;
}

/* From 1, or 0 if it has none. */
static inline uint32_t te_site_kernel(te_site site) {
  const uint32_t number = (uint32_t)(site >> TE_SITE_MODULE_SHIFT) - TE_SITE_GENERATED;
  return number <= TE_SESSION_KERNELS ? number : 0;
}

static inline uint32_t te_site_module(te_site site) {
  return te_site_kernel(site) ? 0 : (uint32_t)(site >> TE_SITE_MODULE_SHIFT);
}

/* Whether prefetches are watched and generated kernels told apart. A recording can be profiled later. */
static inline bool te_serves_profile(const te_session_options *options) {
  return options->profile || options->record;
}

static inline uint64_t te_site_address(te_site site) {
  return site & ((UINT64_C(1) << TE_SITE_MODULE_SHIFT) - 1);
}

typedef struct te_session_module {
  _Atomic bool ready;
  uint64_t version; /* tells apart the files that have had this path */
  char path[TE_SESSION_PATH];
} te_session_module;

/* What a counter counts. Code outside every module shares site 0, or in a profile its kernel's first site.
 * Counter 0 takes all that did not fit. */
typedef struct te_counter_key {
  te_site site;
  _Atomic bool ready;
  bool multiplies;
} te_counter_key;

typedef struct te_counter {
  uint64_t instructions, macs;
} te_counter;

/* The parent's answer to a TE_MESSAGE_FINDING. */
typedef struct te_verdict {
  bool suppressed;
  te_site related; /* the finding's own or, if that lies in the C++ library, the call that led there */
} te_verdict;

/* The tile loads and stores that --check could not check in some way. */
typedef enum te_unchecked_kind {
  TE_UNCHECKED_STACK, /* the bounds, in this and the next two */
  TE_UNCHECKED_STATIC,
  TE_UNCHECKED_MAPPING,
  TE_UNCHECKED_MEMBERS,
  TE_UNCHECKED_UNWRITTEN,
  TE_UNCHECKED_EXCUSED,
  TE_UNCHECKED_DOUBTED,
  TE_UNCHECKED_RACES,
  TE_UNCHECKED_KINDS
} te_unchecked_kind;

typedef struct te_unchecked {
  uint64_t count;
  te_site first;
} te_unchecked;

/* One thread writes a slot at a time. The next one adds to what is there. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the ends of the ring are kept apart */
typedef struct te_thread_slot {
  te_stats stats;
  alignas(64) _Atomic uint64_t ring_head; /* bytes ever written, and ever drained */
  alignas(64) _Atomic uint64_t ring_tail;
  te_verdict verdict;
  te_variables_answer answer;
  te_unchecked unchecked[TE_UNCHECKED_KINDS];
  te_findings findings;
  te_counter counters[TE_SESSION_COUNTERS];
} te_thread_slot;

/* The pipeline is that of the slot's latest thread, and has not been finished. */
typedef struct te_slot_profile {
  te_pipeline pipeline;
  te_profile profile;
} te_slot_profile;

/* In a ring it is followed by the bytes of a data record. Either may wrap round. */
typedef struct te_ring_entry {
  uint32_t stream, data_size;
  te_record record;
} te_ring_entry;

typedef enum te_sigill_cause {
  TE_SIGILL_FEATURE,    /* the emulated CPU lacks `flag`, or exec does not provide it */
  TE_SIGILL_ON_PURPOSE, /* UD2 and its kin */
  TE_SIGILL_NO_INSTRUCTION,
  TE_SIGILL_HOST,          /* any other instruction that the host refuses */
  TE_SIGILL_NO_PERMISSION, /* XRSTOR of tile data */
  TE_SIGILL_SENT           /* by `sender` */
} te_sigill_cause;

typedef struct te_sigill_report {
  te_sigill_cause cause;
  te_cpu_flag flag;
  int32_t sender;
  uint32_t thread;
  char instruction[48]; /* its mnemonic, or its bytes in hexadecimal */
} te_sigill_report;

/* Why a program is run without the runtime. */
typedef enum te_unemulated_cause {
  TE_UNEMULATED_PRIVILEGED,
  TE_UNEMULATED_UNREADABLE,
  TE_UNEMULATED_FOREIGN,
  TE_UNEMULATED_TRACED,
  TE_UNEMULATED_NO_LOADER
} te_unemulated_cause;

typedef enum te_message_kind {
  TE_MESSAGE_FAULT,
  TE_MESSAGE_SIGILL,
  TE_MESSAGE_FINDING,
  TE_MESSAGE_MODULE, /* `site` names a new module, which the parent should open while it exists */
  TE_MESSAGE_STATIC, /* these three ask what lies at `site`, and are answered in the slot */
  TE_MESSAGE_THREAD_LOCAL,
  TE_MESSAGE_FRAME,
  TE_MESSAGE_UNEMULATED, /* the program in `text` is about to be run without the runtime */
  TE_MESSAGE_KERNEL,     /* `site` is the first of a generated kernel */
  TE_MESSAGE_JITDUMP,    /* `text` is the path of the process's jitdump file */
  TE_MESSAGE_FATAL       /* the process exits with 125, for the reason in `text` */
} te_message_kind;

typedef struct te_message {
  te_message_kind kind;
  int32_t process;
  te_site site;
  te_unemulated_cause unemulated;
  union {
    te_fault_report fault;
    te_sigill_report sigill;
    struct {
      te_finding finding;
      uint32_t slot;                       /* for the verdict */
      te_site callers[TE_SESSION_CALLERS]; /* that led to finding.related, innermost first, up to a 0 */
    };
    struct {
      uint32_t slot;
      uint64_t offset; /* from FS */
    } question;
    char text[TE_SESSION_PATH];
  };
} te_message;

typedef enum te_mailbox_state { TE_MAILBOX_FREE, TE_MAILBOX_WRITING, TE_MAILBOX_POSTED } te_mailbox_state;

typedef struct te_mailbox {
  _Atomic uint32_t state;
  _Atomic uint32_t answers; /* a futex that the parent raises when it has dealt with the message */
  te_message message;
} te_mailbox;

/* What has happened in any process. The first four explain why no tile multiply ran. */
typedef enum te_session_flag {
  TE_SESSION_ARRIVED = 1 << 0, /* the runtime was loaded */
  TE_SESSION_ASKED_CPUID = 1 << 1,
  TE_SESSION_ASKED_PERMISSION = 1 << 2,
  TE_SESSION_REFUSED_PERMISSION = 1 << 3,
  TE_SESSION_UNCOUNTED = 1 << 4,    /* a thread found no free slot */
  TE_SESSION_HEAP_UNKNOWN = 1 << 5, /* --check could not see the heap blocks of a process */
  TE_SESSION_ASKED_SHADOW_STACK = 1 << 6,
  TE_SESSION_OUT_OF_REACH = 1 << 7, /* a program was started where it could not attach */
  TE_SESSION_NESTED = 1 << 8        /* or with a session of its own */
} te_session_flag;

/* With `record`, TE_SESSION_SLOTS rings follow it, and then with `profile` as many te_slot_profile. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, and its order is that of its use */
typedef struct te_session {
  uint64_t magic;
  te_session_options options;
  int32_t parent;
  /* The parent holds this robust mutex, so the kernel marks its first word when the parent dies. Unlike a
   * process id, that means the same in every PID namespace. */
  union {
    pthread_mutex_t mutex;
    _Atomic uint32_t word;
  } lifeline;
  _Atomic uint32_t doorbell; /* a futex that wakes the parent */
  _Atomic bool closed;       /* nobody listens any more */
  _Atomic uint32_t flags;
  _Atomic uint32_t matched_names;      /* a bit for each of options.shown.names */
  _Atomic uint32_t processes, streams; /* that have used the tiles; a stream is a thread */
  _Atomic uint32_t
      unknown_programs; /* that the kernel has started by binfmt_misc, and so without the runtime */
  _Atomic uint32_t module_count, kernel_count, counter_count, slot_count;
  _Atomic int32_t slot_owners[TE_SESSION_SLOTS]; /* thread ids; 0 is free */
  te_mailbox mailboxes[TE_SESSION_MAILBOXES];
  te_session_module modules[TE_SESSION_MODULES];
  te_counter_key counter_keys[TE_SESSION_COUNTERS];
  te_thread_slot slots[TE_SESSION_SLOTS];
} te_session;

/* It differs between builds whose layouts differ in size. */
#define TE_SESSION_MAGIC (UINT64_C(0x74696C6500000000) + sizeof(te_session))

static inline size_t te_profiles_offset(const te_session_options *options) {
  return sizeof(te_session) + (options->record ? (size_t)TE_SESSION_SLOTS * TE_RING_BYTES : 0);
}

static inline size_t te_session_size(const te_session_options *options) {
  return te_profiles_offset(options) + (options->profile ? TE_SESSION_SLOTS * sizeof(te_slot_profile) : 0);
}

static inline te_slot_profile *te_session_profile(te_session *session, const te_session_options *options,
                                                  uint32_t slot) {
  return (te_slot_profile *)((uint8_t *)session + te_profiles_offset(options)) + slot;
}

static inline uint8_t *te_session_ring(te_session *session, uint32_t slot) {
  return (uint8_t *)(session + 1) + (uint64_t)slot * TE_RING_BYTES;
}

static inline uint32_t te_at_most(uint32_t count, uint32_t limit) {
  return count < limit ? count : limit;
}

#endif
