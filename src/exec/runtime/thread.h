/* The state of one thread of the program. GS points at it, so translated code needs no register to reach it.
 */
#ifndef TE_EXEC_RUNTIME_THREAD_H
#define TE_EXEC_RUNTIME_THREAD_H

#include "exec/code/registers.h"
#include "exec/runtime/layout.h"
#include "exec/runtime/runtime.h"
#include "exec/runtime/tiles/kept_plans.h"
#include "exec/runtime/tiles/watch.h"
#include "exec/runtime/translate/companion.h"
#include <signal.h>

enum {
  TE_LOOKUP_ENTRIES = 1 << 16,
  TE_RUN_NATIVELY = 1,
  TE_RUNTIME_STACK = 128 << 10,
  TE_SIGNAL_STACK = 64 << 10,
  TE_OWNED_SIGNALS = 4,
  TE_RED_ZONE = 128,
  TE_TRAP_FLAG = 0x100
};

/* The program's registers while the thread is behind the gate. Of each vector, as much is valid as the host
 * has. MXCSR and the x87 stay in the CPU. r16 to r31 are here at all times. */
typedef struct te_frame {
  uint64_t registers[TE_X86_GPR_COUNT];
  uint64_t flags;
  uint64_t masks[8];
  te_row vectors[TE_ZMM_COUNT];
} te_frame;

/* What translated code holds at GS from one host instruction to the next. */
typedef struct te_scratch {
  const struct te_gate_call *call; /* NULL for the delivery of signals */
  uint64_t target;                 /* of an indirect transfer */
  uint64_t rcx, other;             /* the program's values of borrowed registers */
} te_scratch;

/* What the code for APX holds there (apx/loans.h). */
typedef struct te_loan_store {
  uint64_t values[TE_REGISTER_COUNT];
  uint64_t flags;                   /* what LAHF and SETO leave in RAX */
  alignas(16) uint8_t aligned[256]; /* for a moment's store */
} te_loan_store;

/* A fault as the kernel describes it. */
typedef struct te_signal_fault {
  siginfo_t info;
  uint64_t trap_number, error_code;
} te_signal_fault;

/* How far a fault has come on its way to the program. */
typedef enum te_fault_stage {
  TE_FAULT_NONE,
  TE_FAULT_RAISED, /* by the runtime */
  TE_FAULT_SEEN,   /* the kernel has delivered it to the runtime */
  TE_FAULT_FATAL,  /* the program has no handler for it */
  TE_FAULT_START   /* it is the SIGTRAP that gdb waits for, at the program's first instruction */
} te_fault_stage;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each flag stands by what it is about */
typedef struct te_thread_signals {
  struct te_sigactions *actions;
  uint64_t blocked;      /* of the signals that the runtime owns, which are never really blocked */
  _Atomic uint64_t held; /* those of them that were sent and must wait */
  siginfo_t held_info[TE_OWNED_SIGNALS];
  volatile bool pending;   /* the gate must leave through the delivery of signals */
  te_signal_fault put_off; /* another signal that has come; si_signo is 0 if none has */
  volatile bool masked;    /* all others are blocked until that delivery, */
  uint64_t mask_before;    /* and this was the real mask */
  bool waited;             /* the signal has ended a wait, */
  uint64_t wait_mask;      /* which had this mask */
  te_fault_stage stage;
  te_signal_fault raised; /* to be delivered at `raised_pc` */
  uint64_t raised_pc;
  bool is_repeated;             /* for gdb to see, the fault is made to come again */
  uint64_t repeated_pc;         /* at this address */
  te_signal_fault trapped;      /* the program's latest fault, which may be of the runtime's making */
  te_signal_fault access_fault; /* why a function of access.h last failed */
  uint64_t retried_address, retried_epoch;
  bool was_stepping;     /* the TF flag, which is clear in the gate */
  bool borrows_fs;       /* FS is the loader's for the moment, */
  uint64_t program_fs;   /* in place of this */
  stack_t alternate;     /* the program's */
  uint64_t alternate_pc; /* where it was set */
} te_thread_signals;

typedef struct te_thread_tiles {
  bool started;
  bool has_loose_data; /* XRSTOR has filled tiles that are not configured */
  uint32_t slot_index, stream;
  te_thread_slot *slot;
  uint64_t ring_head; /* ahead of the slot's while the records of a step are being written */
  te_record_sink sink;
  te_caches *caches;                  /* the profiler's, or NULL */
  const struct te_tile_step *step;    /* the one in progress */
  const te_kept_plan *planned;        /* the one in progress, or NULL; */
  uint32_t turns, done;               /* how many of its turns, and then of its ops, are yet to be counted, */
  uint32_t program_mode;              /* and the MXCSR to go back to */
  uint8_t inherited[TE_CONFIG_BYTES]; /* the configuration until it has started */
  te_site inherited_site;
} te_thread_tiles;

/* What an emulated UMONITOR has seen, for UMWAIT. */
typedef struct te_watched_line {
  bool is_armed;
  uint64_t address;
  uint8_t bytes[64];
} te_watched_line;

/* What has come of PTRACE_TRACEME. */
typedef enum te_tracing { TE_TRACING_OFF, TE_TRACING_PUT_OFF, TE_TRACING_ON } te_tracing;

enum { TE_SELECTOR_ALLOW, TE_SELECTOR_BLOCK };

typedef void te_rescue_fn(te_exec_thread *thread);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): layout.h fixes the offsets */
struct te_exec_thread {
  te_exec_thread *self;
  void (*entry)(void), (*miss)(void); /* in switch.S */
  uint8_t *stack_top;
  te_scratch scratch;
  volatile uint64_t exit; /* where the gate goes at its end */
  uint64_t iret_frame[4]; /* the rest of what IRET takes, which alone can set TF */
  uint8_t selector;       /* the kernel reads it at each system call */
  bool wants_lock;
  te_tracing tracing;
  const struct te_gdb_layout *debugger;
  te_frame frame;
  te_loan_store loans;
  void (*miss_unfollowed)(void); /* as `miss`, for the blocks that do not follow */
  uint64_t resume;               /* the host address at which the program goes on */
  te_rescue_fn *rescue;          /* takes over if memory vanishes under the present call; may be NULL */
  te_exec_thread *next;
  _Atomic uint32_t in_use;
  uint32_t number;                   /* from 1, in the order in which the process made its threads */
  uint64_t clone_flags, first_mask;  /* what it was made with */
  struct te_sigactions *own_actions; /* for a process that shares its parent's memory, but not its handlers */
  te_room environment;               /* for execve; the child of a vfork could not unmap one of its own */
  struct te_suspension *suspensions; /* place.c */
  uint32_t next_suspension;
  te_thread_signals signals;
  te_thread_tiles tiles;
  te_watched_line watched;
  /* All from here on is set up before use, so that a new thread touches few pages. */
  char last_opened[TE_PATH_BYTES];
  te_tile loose_data[TE_TILES];
  te_companion_state companion;
  te_machine machine;
  te_thread_watch watch;
  te_kept_plans plans; /* they stay right for whichever thread comes to have them */
  /* By `follow` and the low bits of an indirect target: a block's probe, or without `follow` TE_RUN_NATIVELY.
   */
  const uint8_t *lookup[2][TE_LOOKUP_ENTRIES];
};

static inline te_exec_thread *te_self(void) {
  te_exec_thread *thread;
  __asm__ volatile("mov %%gs:0, %0" : "=r"(thread));
  return thread;
}

/* These need the lock. */
te_exec_thread *te_thread_create(void);
void te_thread_count(te_exec_thread *thread); /* gives it the next number */
te_exec_thread *te_threads(void);             /* a list through `next`; some are not in use */

/* In the child of a fork, where the other threads are gone. */
void te_thread_keep_only(te_exec_thread *thread);

/* Points GS at it, and gives the kernel its stack for signals. */
void te_thread_enter(te_exec_thread *thread);

static inline bool te_on_runtime_stack(const te_exec_thread *thread, uint64_t stack_pointer) {
  return te_address(thread->stack_top) - stack_pointer <= TE_RUNTIME_STACK;
}

/* Holds the extended state of a signal frame that does not fit its alternate stack. */
enum { TE_SPARE_BYTES = 16 << 10 };

static inline void *te_thread_spare(const te_exec_thread *thread) {
  return thread->stack_top - TE_RUNTIME_STACK - TE_SPARE_BYTES;
}

#endif
