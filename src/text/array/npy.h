/* Arrays in NumPy's .npy format, or as raw little-endian bytes. */
#ifndef TE_TEXT_ARRAY_NPY_H
#define TE_TEXT_ARRAY_NPY_H

#include "base/error.h"
#include "num/type.h"
#include <stdio.h>

enum { TE_MAX_RANK = 32 };

typedef struct te_array_shape {
  uint32_t rank;
  uint64_t extents[TE_MAX_RANK];
} te_array_shape;

/* Reads an array piece by piece, in C order and little-endian, converted to the type that is wanted. */
typedef struct te_array_reader te_array_reader;

typedef struct te_array_info {
  bool raw;          /* not an .npy file: its bytes are taken as elements of the wanted type */
  tileemu_type type; /* as stored */
  te_array_shape shape;
  uint64_t elements; /* of the wanted type */
} te_array_info;

/* `wanted` may be NULL to take the type as stored (u8 for a raw file). Floats are rounded to a wanted float
 * type; unsigned integers of the same width carry the bits of bf16, f16, tf32 and fp8; other integers convert
 * by value and must fit. A file in another known format is refused, unless its name ends in ".raw". */
te_array_reader *te_array_open(const char *path, const tileemu_type *wanted, te_error *error);

/* The same for a seekable stream, which the reader then owns, on failure too. */
te_array_reader *te_array_open_stream(FILE *stream, const char *name, const tileemu_type *wanted,
                                      te_error *error);
const te_array_info *te_array_describe(const te_array_reader *reader);
bool te_array_read(te_array_reader *reader, uint8_t *into, uint64_t elements, te_error *error);
void te_array_close(te_array_reader *reader);

/* Writes .npy if `name` ends so, and raw bytes otherwise. A type that NumPy lacks is saved as the unsigned
 * integer of its width, but tf32 as float32. The caller checks the stream for errors. */
void te_array_write(FILE *stream, const char *name, tileemu_type type, const te_array_shape *shape,
                    const uint8_t *bytes);

#endif
