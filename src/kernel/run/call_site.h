/* A call site: a place where compiled code calls the runtime, with all that was known about it when
 * compiling. It is a constant of that code. */
#ifndef TE_KERNEL_RUN_CALL_SITE_H
#define TE_KERNEL_RUN_CALL_SITE_H

#include "core/xe/block.h"
#include "kernel/run/fiber.h"
#include "observe/findings.h"

#define TE_COUNT(array) (sizeof(array) / sizeof *(array))

enum { TE_MAX_WORK_GROUP = 1024, TE_MAX_SUB_GROUPS = TE_MAX_WORK_GROUP / TE_SUBGROUP_SIZE };

enum { TE_MAX_PARAMETERS = 2048, TE_MAX_CALL_OPERANDS = 64, TE_BANK_LOG_LENGTH = 256 };

typedef struct te_worker te_worker;
typedef struct te_call_site te_call_site;

/* A private variable whose address the kernel passes around. */
typedef struct te_private_variable {
  const struct te_private_variable *older;
  uint64_t address, size;
} te_private_variable;

/* A work-item. */
typedef struct te_work_item {
  te_fiber fiber; /* first, so that a new fiber finds its work-item */
  te_worker *worker;
  const te_call_site *call_site; /* where it has stopped */
  uint8_t *frame;                /* the operands and the result of that call, on its own stack */
  struct te_work_item *next;     /* who runs when it stops */
  uint8_t *stack;
  const te_private_variable *variables; /* the newest of those that are alive */
  uint32_t index;                       /* in its work-group */
  uint32_t lane;                        /* in its sub-group */
  uint32_t local_id[3];
  uint32_t polls;
  te_site paused_at;
} te_work_item;

/* Who must have stopped at a call site before any of them goes on. */
typedef enum te_scope {
  TE_SCOPE_SUB_GROUP,
  TE_SCOPE_FULL_SUB_GROUP, /* which must have all its lanes */
  TE_SCOPE_ACTIVE_LANES,   /* whichever lanes of the sub-group come this way */
  TE_SCOPE_WORK_GROUP,
  TE_SCOPE_SPLIT_ARRIVE,
  TE_SCOPE_SPLIT_WAIT,
  TE_SCOPE_PAUSE, /* nobody: the lane lets the others run */
  TE_SCOPE_END
} te_scope;

/* A sub-group or a work-group at one call site. Under TE_SCOPE_ACTIVE_LANES some of `lanes` may be elsewhere.
 */
typedef struct te_collective {
  te_worker *worker;
  const te_call_site *call_site;
  const te_work_item *lanes;
  uint32_t count;
  const struct te_bundle_run *bundle; /* if it is a member of one */
} te_collective;

/* Reads the lanes' operands and writes their results. False stops the kernel. */
typedef bool te_collective_fn(const te_collective *collective);

/* A value in a lane's frame. The operands lie one after another, with no padding. */
typedef struct te_frame_slot {
  uint32_t offset, bytes;
  uint32_t components;
  tileemu_type type; /* of a component; a pointer is u64 */
} te_frame_slot;

/* The flags of a barrier, which are its first operand. The last is ours, and stands for the second under a
 * sub-group's memory scope. */
enum { TE_FENCE_LOCAL = 1, TE_FENCE_GLOBAL = 2, TE_FENCE_GLOBAL_FOR_LANES = TE_FENCE_GLOBAL << 8 };

typedef enum te_shuffle {
  TE_SHUFFLE_INDEX,
  TE_SHUFFLE_XOR,
  TE_SHUFFLE_UP,
  TE_SHUFFLE_DOWN,
  TE_SHUFFLE_ROTATE,
  TE_SHUFFLE_FIRST
} te_shuffle;

typedef enum te_combiner {
  TE_COMBINE_ADD,
  TE_COMBINE_MUL,
  TE_COMBINE_MIN,
  TE_COMBINE_MAX,
  TE_COMBINE_AND,
  TE_COMBINE_OR,
  TE_COMBINE_XOR
} te_combiner;

typedef enum te_scan { TE_SCAN_NONE, TE_SCAN_INCLUSIVE, TE_SCAN_EXCLUSIVE } te_scan;

/* The local memory offsets that each lane has used at one call site since its sub-group last met. A lane
 * that has filled its part waits for the others. */
typedef struct te_bank_log {
  te_site site;
  uint32_t bytes;           /* of one access; 0 while the log is empty */
  struct te_bank_log *next; /* another that is not empty */
  uint16_t counts[TE_MAX_LANES];
  uint32_t offsets[TE_BANK_LOG_LENGTH][TE_MAX_LANES];
} te_bank_log;

/* Global memory that an access can use without a search. */
typedef struct te_span {
  uint64_t start, size;
  uint8_t *bytes;
  uint64_t *marks;                    /* the ledger's bit for each byte, which the access must set; or NULL */
  const struct te_buffer *checked;    /* its buffer, under the checker */
  const struct te_trail_chunk *trail; /* that buffer's, once a plain load has used it */
} te_span;

/* What a worker remembers of one call site during a run. */
typedef struct te_access_notes {
  te_span known;      /* what it used last */
  te_bank_log *banks; /* NULL until it uses local memory */
} te_access_notes;

/* The components that a load or an atomic reads for nothing, or that a store leaves as they were. */
typedef struct te_idle_parts {
  uint32_t bytes; /* of a component */
  uint32_t mask;
  bool padding; /* it copies a structure, so any of its bytes but not all may be padding */
} te_idle_parts;

/* The memory scope of an atomic or a fence, from the widest. */
typedef enum te_reach { TE_REACH_DEVICE, TE_REACH_GROUP, TE_REACH_SUB_GROUP, TE_REACHES } te_reach;

typedef struct te_access_form {
  te_item_access kind;
  te_idle_parts idle;
  uint32_t alignment_mask; /* the bits of the address that its type wants clear */
  uint32_t cast_mask;      /* the same, where that may be more than the compiler has said */
  te_reach reach;
  bool is_atomic, acquires, releases;
  bool is_group_copy; /* which nobody may rely on until it has been waited for */
  bool polls;         /* atomic or volatile, so it may be waiting for another work-item */
} te_access_form;

/* No lane gives an Xe instruction more than this in one operand, or takes more from it. */
enum { TE_MAX_LANE_BYTES = 256, TE_MAX_IMAGE_BYTES = TE_MAX_LANE_BYTES * TE_MAX_LANES };

/* A 2D block. Its operands are the base, width, height, pitch and coordinates, or else an address payload,
 * and then the values of a store. An illegal shape has no values, and goes to the machine only to be refused.
 */
typedef struct te_block_site {
  te_block_form form;
  uint32_t spacing;        /* in bytes from one block to the next, in the image of the lanes' values */
  uint32_t first_argument; /* where the base is among those of the call, for messages */
  bool has_payload;
  bool in_extension; /* it is spelled as in OpenCL or SPIR-V, whose rules then hold */
} te_block_site;

/* These have SPIR-V's numbers. */
typedef enum te_matrix_use { TE_MATRIX_A, TE_MATRIX_B, TE_MATRIX_SUMS } te_matrix_use;
typedef enum te_matrix_order { TE_ROW_MAJOR, TE_COLUMN_MAJOR, TE_PACKED_ROWS } te_matrix_order;

/* The part of a cooperative matrix that is one operand of a DPAS. */
typedef struct te_tile_site {
  te_matrix_use use;
  uint32_t element_bytes;
  uint32_t row, column, rows, columns; /* in the matrix */
  bool stores, checked;
} te_tile_site;

struct te_call_site {
  te_site site;
  uint32_t order; /* counts from 0 along the kernel's control flow */
  te_scope scope;
  te_collective_fn *execute; /* NULL if there is only waiting to do */
  union {
    te_access_form access;
    te_dpas_form dpas;
    te_block_site block;
    te_tile_site tile;
    tileemu_opcode opcode;
    te_shuffle shuffle;
    struct {
      te_combiner combiner;
      te_scan scan;
    } reduction;
  };
  te_frame_slot result;
  uint32_t operand_count;
  te_frame_slot operands[TE_MAX_CALL_OPERANDS]; /* compiled code has only those in use */
};

#endif
