/* Turns a data statement into records, a piece at a time. */
#ifndef TE_TEXT_DATA_STREAM_H
#define TE_TEXT_DATA_STREAM_H

#include "text/array/npy.h"
#include "text/program.h"

typedef struct te_data_stream {
  const te_statement *statement; /* NULL when there is no more */
  te_record whole;
  uint64_t done, random;
  te_array_reader *file;
  uint8_t piece[TE_MAX_RECORD_BYTES];
} te_data_stream;

/* `record` is the statement's, with its fields computed. */
bool te_data_stream_start(te_data_stream *stream, const te_statement *statement, const te_record *record,
                          te_error *error);
bool te_data_stream_next(te_data_stream *stream, te_record *record, te_error *error);
void te_data_stream_stop(te_data_stream *stream);

#endif
