/* Turns a data statement into records, a piece at a time. */
#include "text/data_stream.h"
#include "num/random.h"

bool te_data_stream_start(te_data_stream *stream, const te_statement *statement, const te_record *record,
                          te_error *error) {
  stream->statement = statement;
  stream->whole = *record;
  stream->done = 0;
  stream->random = statement->data.number;
  if (statement->data.origin != TE_DATA_FILE) return true;
  stream->file = te_array_open(statement->owned, &record->data.type, error);
  return stream->file != NULL;
}

void te_data_stream_stop(te_data_stream *stream) {
  te_array_close(stream->file);
  stream->file = NULL;
  stream->statement = NULL;
}

/* Any integer, or a float from -1 to 1. */
static uint64_t random_element(tileemu_type type, uint64_t *state) {
  const uint64_t bits = te_random(state);
  if (te_types[type].type_class != TE_FLOAT) return bits;
  return te_pack(type, te_real_from_integer((int64_t)bits, -63), TE_KEEP_DENORMALS);
}

static const uint8_t *make_piece(te_data_stream *stream, uint64_t size, te_error *error) {
  const te_data_statement *data = &stream->statement->data;
  const tileemu_type type = stream->whole.data.type;
  const uint64_t count = size * 8 / te_types[type].bits;
  if (data->origin == TE_DATA_VALUES) return (const uint8_t *)stream->statement->owned + stream->done;
  if (data->origin == TE_DATA_FILE)
    return te_array_read(stream->file, stream->piece, count, error) ? stream->piece : NULL;
  if (data->origin == TE_DATA_FILL && stream->done) return stream->piece;
  for (uint64_t i = 0; i < count; i++)
    te_element_set(type, stream->piece, i,
                   data->origin == TE_DATA_FILL ? data->number : random_element(type, &stream->random));
  return stream->piece;
}

bool te_data_stream_next(te_data_stream *stream, te_record *record, te_error *error) {
  const te_data_statement *data = &stream->statement->data;
  const te_data_record *whole = &stream->whole.data;
  const uint32_t element = te_types[whole->type].bits / 8U;
  if (data->origin == TE_DATA_FILL && stream->whole.kind == TE_RECORD_WRITE &&
      whole->space == TE_SPACE_MEMORY && whole->where.rows == 1 && element) {
    *record = (te_record){.kind = TE_RECORD_FILL,
                          .fill = {whole->where.address, data->size / element, data->number, whole->type}};
    te_data_stream_stop(stream);
    return true;
  }
  const uint64_t left = data->size - stream->done,
                 size = left < TE_MAX_RECORD_BYTES ? left : TE_MAX_RECORD_BYTES;
  *record = stream->whole;
  record->data.where.address += stream->done;
  record->data.where.row_bytes = (uint32_t)size / whole->where.rows;
  record->data.continued = record->kind == TE_RECORD_EXPECT && size < left;
  record->data.bytes = make_piece(stream, size, error);
  stream->done += size;
  if (size == left) te_data_stream_stop(stream);
  return record->data.bytes != NULL;
}
