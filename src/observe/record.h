/* A trace is a sequence of records, whether it comes from text, from a binary file or from the recorder. */
#ifndef TE_OBSERVE_RECORD_H
#define TE_OBSERVE_RECORD_H

#include "core/machine.h"

/* The values of the three enumerations are stored in binary traces. */
typedef enum te_record_kind {
  TE_RECORD_OP = 0,
  TE_RECORD_MACHINE = 1, /* the settings from here on; the target is fixed once the machine has been used */
  TE_RECORD_SITE = 2,    /* defines the next site: they are numbered from 1 */
  TE_RECORD_BUFFER = 3,  /* memory that all threads share */
  TE_RECORD_WRITE = 4,   /* sets bytes, from outside the machine */
  TE_RECORD_EXPECT = 5,  /* compares bytes */
  TE_RECORD_FAULT = 6,   /* the next op must fault */
  TE_RECORD_THREAD = 7,  /* what follows runs on this thread; a trace starts on thread 1 */
  TE_RECORD_THREAD_END = 8, /* the current thread's state is no longer needed */
  TE_RECORD_FILL = 9,       /* sets memory to one repeated element */
  TE_RECORD_PREFETCH = 10   /* an x86 prefetch, which only the profile heeds */
} te_record_kind;

typedef enum te_space {
  TE_SPACE_MEMORY = 0,
  TE_SPACE_LOCAL = 1,     /* Xe shared local memory */
  TE_SPACE_REGISTERS = 2, /* the Xe register file; the address is a byte offset, as in the next */
  TE_SPACE_ZMM = 3,
  TE_SPACE_TILE = 4,  /* the address is the tile's number; the bytes are its configured shape, packed */
  TE_SPACE_CONFIG = 5 /* the 64 bytes of TILECFG, set as XRSTOR sets them */
} te_space;

typedef enum te_hint {
  TE_HINT_T0 = 0,
  TE_HINT_T1 = 1,
  TE_HINT_T2 = 2,
  TE_HINT_NTA = 3,
  TE_HINT_COUNT
} te_hint;

/* The other spaces are parts of te_state. */
static inline bool te_space_is_memory(te_space space) {
  return space == TE_SPACE_MEMORY || space == TE_SPACE_LOCAL;
}

/* Larger writes and expectations are split. */
enum { TE_MAX_RECORD_BYTES = 1 << 16 };

/* The names are never NULL. `line` is 0 when unknown, and `file` is then the module, if any. */
typedef struct te_location {
  const char *file, *function;
  uint32_t line;
} te_location;

typedef struct te_machine_record {
  te_settings settings; /* the backend is not part of a trace */
  bool open_memory;     /* a recording: outside the buffers each thread has its own memory, zero at first */
} te_machine_record;

typedef struct te_buffer_record {
  const char *name;
  tileemu_type type;
  uint64_t address;
  uint64_t rows, columns; /* rows is 0 for a one-dimensional buffer */
  bool undefined;
} te_buffer_record;

typedef struct te_data_record {
  te_space space;
  te_footprint where; /* more than one row only in memory and local memory */
  tileemu_type type;
  const uint8_t *bytes; /* the rows, packed */
  /* Expectations only: */
  te_site site;
  uint64_t ulp;   /* the tolerance; 0 compares bits */
  bool continued; /* the next record is more of the same expectation */
} te_data_record;

typedef struct te_fault_record {
  tileemu_status kind;
  te_site site;
  bool has_address; /* a recorded page fault: the row that holds `address` cannot be accessed */
  uint64_t address;
} te_fault_record;

typedef struct te_fill_record {
  uint64_t address, count, bits;
  tileemu_type type; /* of whole bytes */
} te_fill_record;

typedef struct te_prefetch_record {
  uint64_t address;
  te_site site;
  te_hint hint;
} te_prefetch_record;

/* What a record points to lasts only until the next one is made. */
typedef struct te_record {
  te_record_kind kind;
  union {
    te_op op;
    te_machine_record machine;
    te_location site;
    te_buffer_record buffer;
    te_data_record data;
    te_fault_record fault;
    te_fill_record fill;
    te_prefetch_record prefetch;
    uint32_t thread;
  };
} te_record;

typedef struct te_record_sink {
  void *context;
  void (*put)(void *context, const te_record *record);
} te_record_sink;

static inline uint64_t te_data_size(const te_data_record *data) {
  return (uint64_t)data->where.rows * data->where.row_bytes;
}

#endif
