/* Arrays in NumPy's .npy format, or as raw little-endian bytes. */
#include "text/array/npy.h"
#include "text/array/formats.h"
#include "text/array/npy_header.h"
#include "text/literal.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_BYTES = 4 << 20 };

struct te_array_reader {
  FILE *stream;
  char *name;
  te_array_info info;
  te_npy_header header;
  tileemu_type wanted;
  bool same_bits;
  uint64_t next;
  off_t data_offset;
  /* Fortran order only: elements window_start to window_end, in C order. */
  uint8_t *window;
  uint64_t window_start, window_end;
};

static const char *extension_of(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot ? dot + 1 : "";
}

static bool choose_conversion(te_array_reader *reader, te_error *error) {
  const te_type_info *stored = &te_types[reader->header.type], *wanted = &te_types[reader->wanted];
  const bool numpy_lacks =
      wanted->type_class == TE_FLOAT && reader->wanted != TILEEMU_F32 && reader->wanted != TILEEMU_F64;
  const bool carries_bits = stored->type_class == TE_UNSIGNED
                                ? numpy_lacks || reader->header.ml_dtypes
                                : reader->header.ml_dtypes && wanted->type_class != TE_FLOAT;
  reader->same_bits = stored == wanted || (stored->bits == wanted->bits && carries_bits);
  /* ml_dtypes saves all its one-byte types alike, except e5m2. */
  if (reader->header.ml_dtypes && reader->header.type == TILEEMU_U8 &&
      (!reader->same_bits || reader->wanted == TILEEMU_E5M2))
    return TE_FAIL(error, "its elements are 8 opaque bits, such as e4m3, which cannot be %s", wanted->name);
  if (reader->same_bits) return true;
  if (stored->type_class == TE_FLOAT && wanted->type_class != TE_FLOAT)
    return TE_FAIL(error, "it holds %s, but %s is wanted; convert it with astype()", stored->name,
                   wanted->name);
  if (stored->type_class != TE_FLOAT && wanted->type_class == TE_FLOAT && stored->bits == wanted->bits &&
      wanted->bits < 64)
    return TE_FAIL(error, "it holds %s, which could be the values or the bits of %s; save %s", stored->name,
                   wanted->name,
                   numpy_lacks ? "floats for values, or unsigned integers for bits" : "float32");
  return true;
}

static bool describe_npy(te_array_reader *reader, const tileemu_type *wanted, uint64_t file_size,
                         te_error *error) {
  if (!te_npy_read_header(reader->stream, &reader->header, error)) return false;
  const te_npy_header *header = &reader->header;
  reader->data_offset = ftello(reader->stream);
  reader->wanted = wanted ? *wanted : header->type;
  reader->info = (te_array_info){.type = header->type, .shape = header->shape, .elements = 1};
  uint64_t size = te_types[header->type].bits / 8U;
  for (uint32_t i = 0; i < header->shape.rank; i++) {
    if (__builtin_mul_overflow(size, header->shape.extents[i], &size))
      return TE_FAIL(error, "the shape is impossibly large");
    reader->info.elements *= header->shape.extents[i];
  }
  const uint64_t held = file_size - (uint64_t)reader->data_offset;
  if (held != size)
    return TE_FAIL(error,
                   "byte %" PRIu64 ": %s: its shape needs %" PRIu64 " bytes of data, and it has %" PRIu64,
                   file_size, held < size ? "the file is cut short" : "the file is too long", size, held);
  reader->header.fortran_order &= header->shape.rank > 1;
  return choose_conversion(reader, error);
}

static bool describe(te_array_reader *reader, const tileemu_type *wanted, te_error *error) {
  FILE *stream = reader->stream;
  const off_t size = fseeko(stream, 0, SEEK_END) == 0 ? ftello(stream) : -1;
  if (size < 0 || fseeko(stream, 0, SEEK_SET) != 0) return TE_FAIL(error, "cannot read: %s", strerror(errno));
  char sample[TE_FORMAT_SAMPLE_BYTES];
  const size_t sampled = fread(sample, 1, sizeof sample, stream);
  if (sampled >= TE_NPY_MAGIC_BYTES && memcmp(sample, TE_NPY_MAGIC, TE_NPY_MAGIC_BYTES) == 0 &&
      fseeko(stream, TE_NPY_MAGIC_BYTES, SEEK_SET) == 0)
    return describe_npy(reader, wanted, (uint64_t)size, error);
  const char *extension = extension_of(reader->name);
  const char *foreign = strcasecmp(extension, "raw") ? te_foreign_format(extension, sample, sampled) : NULL;
  if (foreign)
    return TE_FAIL(error,
                   "this is %s, which cannot be read; save one array with numpy.save, or name the file .raw "
                   "if its bytes are the elements",
                   foreign);
  if (strcasecmp(extension, "npy") == 0) return TE_FAIL(error, "byte 0: this is not an .npy file");
  reader->wanted = reader->header.type = wanted ? *wanted : TILEEMU_U8;
  reader->same_bits = true;
  const uint32_t bits = te_types[reader->wanted].bits;
  if ((uint64_t)size * 8 % bits)
    return TE_FAIL(error, "its %" PRId64 " bytes are not a whole number of %s", (int64_t)size,
                   te_types[reader->wanted].name);
  const uint64_t elements = (uint64_t)size * 8 / bits;
  reader->info =
      (te_array_info){.raw = true, .type = reader->wanted, .shape = {1, {elements}}, .elements = elements};
  return fseeko(stream, 0, SEEK_SET) == 0 || TE_FAIL(error, "cannot read: %s", strerror(errno));
}

te_array_reader *te_array_open_stream(FILE *stream, const char *name, const tileemu_type *wanted,
                                      te_error *error) {
  te_array_reader *reader = calloc(1, sizeof *reader);
  if (!reader) {
    fclose(stream);
    te_error_set(error, "%s: out of memory", name);
    return NULL;
  }
  reader->stream = stream;
  reader->name = strdup(name);
  if (reader->name ? describe(reader, wanted, error) : TE_FAIL(error, "out of memory")) return reader;
  te_error_prefix(error, "%s: ", name);
  te_array_close(reader);
  return NULL;
}

te_array_reader *te_array_open(const char *path, const tileemu_type *wanted, te_error *error) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang the open */
  struct stat status;
  const bool irregular = fd >= 0 && fstat(fd, &status) == 0 && !S_ISREG(status.st_mode);
  FILE *stream = fd >= 0 && !irregular ? fdopen(fd, "rb") : NULL;
  if (stream) return te_array_open_stream(stream, path, wanted, error);
  te_error_set(error, "%s: cannot read: %s", path, irregular ? "not a regular file" : strerror(errno));
  if (fd >= 0) close(fd);
  return NULL;
}

const te_array_info *te_array_describe(const te_array_reader *reader) {
  return &reader->info;
}

static bool get(te_array_reader *reader, uint8_t *into, uint64_t size, te_error *error) {
  return fread(into, 1, size, reader->stream) == size ||
         TE_FAIL(error, "%s: cannot read: %s", reader->name,
                 ferror(reader->stream) ? strerror(errno) : "the file has shrunk");
}

/* Gathers the next whole rows of a Fortran-ordered array, in which the first index runs fastest. */
static bool fill_window(te_array_reader *reader, te_error *error) {
  const te_array_shape *shape = &reader->info.shape;
  const uint64_t size = te_types[reader->header.type].bits / 8U, rows = shape->extents[0];
  const uint64_t row_length = reader->info.elements / rows, first = reader->next / row_length;
  const uint64_t fitting = WINDOW_BYTES / size / row_length + 1,
                 count = fitting < rows - first ? fitting : rows - first;
  if (!reader->window && !(reader->window = malloc(count * (row_length + 1) * size)))
    return TE_FAIL(error, "%s: out of memory", reader->name);
  uint8_t *column = reader->window + count * row_length * size;
  for (uint64_t stored = 0; stored < row_length; stored++) {
    uint64_t place = 0, rest = stored;
    for (uint32_t axis = 1; axis < shape->rank; rest /= shape->extents[axis++])
      place = place * shape->extents[axis] + rest % shape->extents[axis];
    if (count < rows)
      (void)fseeko(reader->stream, reader->data_offset + (off_t)((stored * rows + first) * size), SEEK_SET);
    if (!get(reader, column, count * size, error)) return false;
    for (uint64_t r = 0; r < count; r++)
      memcpy(reader->window + (r * row_length + place) * size, column + r * size, size);
  }
  reader->window_start = reader->next;
  reader->window_end = reader->next + count * row_length;
  return true;
}

static bool convert(const te_array_reader *reader, uint64_t stored, uint64_t *bits, te_error *error) {
  const tileemu_type from = reader->header.type, to = reader->wanted;
  bool fits = true;
  if (reader->same_bits) {
    *bits = stored;
  } else if (te_types[to].type_class == TE_FLOAT) {
    *bits = te_convert(to, from, stored);
    fits = te_is_nan(from, stored) || !te_is_nan(to, *bits);
  } else {
    const int64_t value = te_integer_value(from, stored);
    *bits = (uint64_t)value & UINT64_MAX >> (64 - te_types[to].bits);
    fits = te_integer_value(to, *bits) == value &&
           (value >= 0 || te_types[from].type_class == te_types[to].type_class);
  }
  char number[TE_LITERAL_SIZE];
  return fits || TE_FAIL(error, "%s: element %" PRIu64 " is %s, which does not fit in %s", reader->name,
                         reader->next, te_literal_number(from, stored, number), te_types[to].name);
}

bool te_array_read(te_array_reader *reader, uint8_t *into, uint64_t elements, te_error *error) {
  const te_npy_header *header = &reader->header;
  const uint32_t width = te_types[header->type].bits;
  if (elements > reader->info.elements - reader->next)
    return TE_FAIL(error, "%s: it has too few elements", reader->name);
  if (reader->same_bits && !header->big_endian && !header->fortran_order) {
    reader->next += elements;
    return get(reader, into, elements * width / 8, error);
  }
  for (uint64_t i = 0; i < elements; i++, reader->next++) {
    uint64_t stored, bits;
    if (header->fortran_order) {
      if (reader->next == reader->window_end && !fill_window(reader, error)) return false;
      stored = te_element_get(header->type, reader->window, reader->next - reader->window_start);
    } else {
      uint8_t bytes[sizeof(uint64_t)];
      if (!get(reader, bytes, width / 8, error)) return false;
      stored = te_element_get(header->type, bytes, 0);
    }
    if (header->big_endian) stored = __builtin_bswap64(stored) >> (64 - width);
    if (!convert(reader, stored, &bits, error)) return false;
    te_element_set(reader->wanted, into, i, bits);
  }
  return true;
}

void te_array_close(te_array_reader *reader) {
  if (!reader) return;
  fclose(reader->stream);
  free(reader->name);
  free(reader->window);
  free(reader);
}

void te_array_write(FILE *stream, const char *name, tileemu_type type, const te_array_shape *shape,
                    const uint8_t *bytes) {
  uint64_t elements = 1;
  for (uint32_t i = 0; i < shape->rank; i++) elements *= shape->extents[i];
  const bool npy = strcasecmp(extension_of(name), "npy") == 0, unpacked = npy && te_types[type].bits < 8;
  const tileemu_type whole_byte = te_types[type].type_class == TE_SIGNED ? TILEEMU_S8 : TILEEMU_U8;
  if (npy) te_npy_write_header(stream, unpacked ? whole_byte : type, shape);
  if (!unpacked) fwrite(bytes, 1, (elements * te_types[type].bits + 7) / 8, stream);
  for (uint64_t i = 0; unpacked && i < elements; i++)
    putc((uint8_t)te_integer_value(type, te_element_get(type, bytes, i)), stream);
}
