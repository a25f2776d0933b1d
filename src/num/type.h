/* Element types: their names and layouts, and access to packed little-endian elements. */
#ifndef TE_NUM_TYPE_H
#define TE_NUM_TYPE_H

#include "num/set.h"
#include <tileemu/types.h>

/* The rows are numbered only to be counted. A type's id is its tileemu_type. */
enum {
#define TE_TYPE(ID, ...) TE_TYPE_ROW_##ID,
#include "num/types.def"
  TE_TYPE_COUNT
};

#define TE_TYPE_SET(ID) TE_MEMBER(TILEEMU_##ID)

/* The classes of denormals that an Xe thread can be set to flush. Traces store these bits. */
typedef enum te_flush { TE_FLUSH_F16 = 1, TE_FLUSH_BF16_TF32 = 2, TE_FLUSH_F32 = 4 } te_flush;
enum { TE_FLUSH_ALL = TE_FLUSH_F16 | TE_FLUSH_BF16_TF32 | TE_FLUSH_F32 };

typedef enum te_type_class { TE_UNSIGNED, TE_SIGNED, TE_FLOAT } te_type_class;

typedef struct te_type_info {
  const char *name;
  te_type_class type_class;
  uint8_t bits; /* of storage: 32 for tf32, whose low 13 bits are padding */
  uint8_t exponent_bits;
  uint8_t fraction_bits;
  bool lacks_infinity; /* its top exponent holds numbers too, but for one pattern of NaN */
  te_flush flush;      /* 0 if its denormals are always kept */
  /* As A of a DPAS, on a target that has it. All zero if none does. */
  struct {
    uint32_t k;              /* with a B of its own width */
    uint32_t partners, sums; /* sets of tileemu_type: what B can be, and what C and D can each be */
    bool has_builtins;       /* in OpenCL, with each partner of its own width */
  } dpas;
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
