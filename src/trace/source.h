/* A source of records: the binary reader or the assembler. text/open.h picks one for a file. */
#ifndef TE_TRACE_SOURCE_H
#define TE_TRACE_SOURCE_H

#include "base/error.h"
#include "observe/record.h"

typedef enum te_next { TE_NEXT_RECORD, TE_NEXT_END, TE_NEXT_ERROR } te_next;

typedef struct te_source te_source;
struct te_source {
  te_next (*next)(te_source *source, te_record *record, te_error *error);
  /* Puts the place of the last record before an error that the record led to. */
  void (*locate)(const te_source *source, te_error *error);
  /* How much of the trace has been read, from 0 to 1; negative when that is not known. */
  double (*progress)(const te_source *source);
  void (*close)(te_source *source);
  /* A quicker way through the next records, if they are ops, on a machine that takes plans: it runs at most
   * `most` of them, all of which complete, and returns how many. May be NULL. */
  uint64_t (*run_ops)(te_source *source, te_machine *machine, uint64_t most);
};

#endif
