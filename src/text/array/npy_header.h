/* The header of an .npy file, versions 1 to 3. */
#ifndef TE_TEXT_ARRAY_NPY_HEADER_H
#define TE_TEXT_ARRAY_NPY_HEADER_H

#include "text/array/npy.h"

#define TE_NPY_MAGIC "\x93NUMPY"

enum { TE_NPY_MAGIC_BYTES = 6 };

typedef struct te_npy_header {
  tileemu_type type;
  bool ml_dtypes; /* a type that NumPy lacks, whose bits an integer of its width may carry */
  bool big_endian, fortran_order;
  te_array_shape shape;
} te_npy_header;

/* Reads from just after the magic to the start of the data. The error has no place. */
bool te_npy_read_header(FILE *stream, te_npy_header *header, te_error *error);

void te_npy_write_header(FILE *stream, tileemu_type type, const te_array_shape *shape);

#endif
