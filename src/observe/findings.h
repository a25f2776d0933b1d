/* Findings: what is legal but suspicious, kept once for each code and site. findings.def lists them. */
#ifndef TE_OBSERVE_FINDINGS_H
#define TE_OBSERVE_FINDINGS_H

#include "core/xe/block.h"
#include "observe/record.h"

typedef enum te_finding_code {
#define TE_CODE(NAME, text) TE_CODE_##NAME,
#include "observe/findings.def"
  TE_CODE_COUNT
} te_finding_code;

typedef enum te_finding_kind {
#define TE_FINDING(NAME, ...) TE_FINDING_##NAME,
#include "observe/findings.def"
  TE_FINDING_KIND_COUNT
} te_finding_kind;

extern const char *const te_code_names[TE_CODE_COUNT];
extern const te_finding_code te_code_of[TE_FINDING_KIND_COUNT];

/* A bit for each te_finding_code. */
typedef uint32_t te_code_set;
#define TE_ALL_CODES UINT32_MAX

typedef enum te_allocation_kind {
  TE_ALLOCATION_BUFFER,
  TE_ALLOCATION_HEAP,
  TE_ALLOCATION_FREED,
  TE_ALLOCATION_STATIC, /* a variable, as are the next two */
  TE_ALLOCATION_THREAD_LOCAL,
  TE_ALLOCATION_AUTOMATIC,
  TE_ALLOCATION_FRAME,   /* a stack frame, up to its return address */
  TE_ALLOCATION_CONTEXT, /* a stack that makecontext was given */
  TE_ALLOCATION_UNKNOWN
} te_allocation_kind;

enum { TE_NAME_BYTES = 40 };

/* The finding's `related` is where it was allocated or freed. */
typedef struct te_noted_allocation {
  te_allocation_kind kind;
  uint64_t address, size;
  char name[TE_NAME_BYTES]; /* a variable's; it need not end in a NUL */
} te_noted_allocation;

typedef struct te_noted_register {
  te_space space; /* TILE, ZMM or REGISTERS */
  uint32_t number;
} te_noted_register;

typedef struct te_noted_element {
  char operand; /* 'A', 'B' or 'C'; 0 for another instruction's operand */
  te_noted_register holder;
  uint32_t row, column; /* in the logical matrix */
  uint8_t meets_padding, has_address, local;
  uint64_t address; /* that it was loaded from */
} te_noted_element;

/* The global id of a work-item. */
typedef struct te_item_id {
  uint64_t x, y, z;
} te_item_id;

typedef enum te_item_access {
  TE_ITEM_LOAD,
  TE_ITEM_STORE,
  TE_ITEM_ATOMIC,
  TE_ITEM_ACCESS_COUNT
} te_item_access;

typedef enum te_object_kind {
  TE_OBJECT_GLOBAL,
  TE_OBJECT_LOCAL,
  TE_OBJECT_PRIVATE,
  TE_OBJECT_NONE /* no object is near: the offset is the address */
} te_object_kind;

/* A work-item's ordinary access. The finding's `related` is where the object comes from, with the object's
 * name in place of a function. */
typedef struct te_noted_access {
  te_item_id item;
  te_item_access kind;
  te_object_kind object;
  uint64_t bytes, offset, object_size;
} te_noted_access;

typedef enum te_race_kind { TE_RACE_OF_LANES, TE_RACE_OF_SUB_GROUPS, TE_RACE_OF_WORK_GROUPS } te_race_kind;

enum { TE_RACING_THREADS = 3, TE_WHOLE_BLOCK = TE_MAX_LANES };

#define TE_FINDING(NAME, name, CODE, ...)                                                                    \
  typedef struct te_##name##_finding {                                                                       \
    __VA_ARGS__                                                                                              \
  } te_##name##_finding;
#include "observe/findings.def"

typedef struct te_finding {
  te_finding_kind kind;
  te_site site;
  te_site related, also_related; /* other places that the message names, or 0 */
  uint64_t count;
  union { /* of the first occurrence */
#define TE_FINDING(NAME, name, ...) te_##name##_finding name;
#include "observe/findings.def"
  };
} te_finding;

static inline const char *te_code_name(const te_finding *finding) {
  return te_code_names[te_code_of[finding->kind]];
}

enum { TE_MAX_FINDINGS = 256, TE_KEPT_VERDICTS = 4096 };

/* It holds no pointer and takes no lock: keep one for each thread, and merge. All zero is empty. */
typedef struct te_findings {
  uint32_t count;
  uint64_t dropped; /* occurrences at sites that no longer fitted */
  te_finding items[TE_MAX_FINDINGS];
  uint64_t verdicts[TE_KEPT_VERDICTS]; /* what `admit` said of codes and sites that are not among the items */
} te_findings;

/* The way into a te_findings. What it turns away takes no room and is not counted. */
typedef struct te_finding_log {
  te_findings *findings;
  te_code_set disabled;
  void *context;
  /* False suppresses the code at this site. It is asked at the first occurrence, and may fill in the related
   * sites. NULL admits all. */
  bool (*admit)(void *context, te_finding *finding);
} te_finding_log;

/* Adds finding->count occurrences, or one if that is 0. */
void te_log_finding(const te_finding_log *log, const te_finding *finding);

static inline bool te_log_wants(const te_finding_log *log, te_finding_code code) {
  return !(log->disabled >> code & 1);
}

#endif
