/* Element types: their names and layouts, and access to packed little-endian elements. */
#ifndef TE_NUM_TYPE_H
#define TE_NUM_TYPE_H

#include "num/set.h"
#include <tileemu/types.h>

enum { TE_TYPE_COUNT = TILEEMU_F64 + 1 };

typedef enum te_type_class { TE_UNSIGNED, TE_SIGNED, TE_FLOAT } te_type_class;

typedef struct te_type_info {
  const char *name;
  te_type_class type_class;
  uint8_t bits; /* of storage: 32 for tf32, whose low 13 bits are padding */
  uint8_t exponent_bits;
  uint8_t fraction_bits;
} te_type_info;

extern const te_type_info te_types[TE_TYPE_COUNT];

/* The bit pattern of element `index`. Elements under a byte fill it from bit 0. */
uint64_t te_element_get(tileemu_type type, const uint8_t *data, uint64_t index);
void te_element_set(tileemu_type type, uint8_t *data, uint64_t index, uint64_t bits);

/* The value of an integer element, sign-extended if its type is signed. */
int64_t te_integer_value(tileemu_type type, uint64_t bits);

/* How many representable values lie from a to b; UINT64_MAX if either is a NaN. */
uint64_t te_ulp_distance(tileemu_type type, uint64_t a, uint64_t b);

#endif
