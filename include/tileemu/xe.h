/* The Xe2 unit of libtileemu, for a machine whose target is pvc or bmg, and the SPIR-V dot products.
 * <tileemu/tileemu.h> includes this file. */
#ifndef TILEEMU_XE_H
#define TILEEMU_XE_H

#include <stddef.h>
#include <stdint.h>
#include <tileemu/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TILEEMU_XE_REGISTER_BYTES = 64 };

typedef struct tileemu_xe_operand {
  uint32_t offset; /* in bytes from the start of r0 */
  tileemu_type type;
} tileemu_xe_operand;

/* The modifiers of the text syntax. An instruction takes only its own. */
enum {
  TILEEMU_XE_NULL_C = 1 << 0,    /* dpas */
  TILEEMU_XE_TRANSFORM = 1 << 1, /* 2D blocks */
  TILEEMU_XE_TRANSPOSE = 1 << 2,
  TILEEMU_XE_LOCAL = 1 << 3, /* gather and scatter: in shared local memory */
  TILEEMU_XE_BLOCK = 1 << 4,
  TILEEMU_XE_WIDEN = 1 << 5,
  TILEEMU_XE_ZERO = 1 << 6,         /* gather only */
  TILEEMU_XE_COLUMN_MAJOR = 1 << 7, /* load_matrix and store_matrix */
  TILEEMU_XE_BLOCK_IO = 1 << 8,
  TILEEMU_XE_PACKED = 1 << 9 /* dot products: the 4x8 format */
};

/* D = C + A * B, at depth 8. */
typedef struct tileemu_xe_dpas {
  tileemu_xe_operand d, c, b, a;
  uint32_t rows;
} tileemu_xe_dpas;

typedef struct tileemu_xe_block {
  uint64_t base;
  uint32_t surface_width, surface_height, surface_pitch; /* bytes, rows, bytes */
  int32_t x, y;                                          /* elements, rows */
  uint32_t element_bits, height, width, count;
  uint32_t reg;
} tileemu_xe_block;

typedef struct tileemu_xe_lanes {
  uint64_t base;
  tileemu_xe_operand offsets; /* one for each lane, in bytes from `base` */
  uint32_t element_bits, count, lanes;
  uint32_t disabled_lanes; /* the complement of the mask, so that 0 enables all */
  uint32_t reg;
} tileemu_xe_lanes;

typedef struct tileemu_xe_matrix {
  uint32_t offset, rows, columns;     /* the matrix, in local memory */
  uint32_t block_rows, block_columns; /* both 0 if it is not blocked */
  uint32_t element_bits;
  uint32_t row, column, height, width; /* the tile */
  uint32_t reg;
} tileemu_xe_matrix;

typedef struct tileemu_xe_dot {
  tileemu_xe_operand d, a, b, accumulator;
  uint32_t components; /* 1 for packed scalars */
  uint32_t lanes;
} tileemu_xe_dot;

/* One instruction. The opcode says which member of the union counts. */
typedef struct tileemu_xe_op {
  size_t size;
  tileemu_opcode opcode;
  uint32_t modifiers;
#if defined(__GNUC__)
  __extension__ /* for C99 */
#endif
      union {
    tileemu_xe_dpas dpas;
    tileemu_xe_block block;
    tileemu_xe_lanes lanes;
    tileemu_xe_matrix matrix;
    tileemu_xe_dot dot;
  };
} tileemu_xe_op;

/* TILEEMU_OK, or the fault, which tileemu_fault_message explains. */
TILEEMU_API tileemu_status tileemu_xe_run(tileemu_machine *machine, const tileemu_xe_op *op);

/* The same verdict and message, page faults aside, with nothing run or counted. */
TILEEMU_API tileemu_status tileemu_xe_check(tileemu_machine *machine, const tileemu_xe_op *op);

/* Walks the legal 2D blocks, from index 0 until TILEEMU_ERROR_TRUNCATED. It sets the opcode, the modifiers
 * and the block's shape. */
TILEEMU_API tileemu_status tileemu_xe_block_shape(tileemu_target target, tileemu_rules rules, uint32_t index,
                                                  tileemu_xe_op *op);

/* K of a DPAS with these factors, or 0 if there is none. */
TILEEMU_API uint32_t tileemu_xe_dpas_k(tileemu_type b, tileemu_type a);

/* Bytes of the register file, reached without running an instruction. */
TILEEMU_API tileemu_status tileemu_xe_get_registers(tileemu_machine *machine, uint32_t offset, void *into,
                                                    size_t size);
TILEEMU_API tileemu_status tileemu_xe_set_registers(tileemu_machine *machine, uint32_t offset,
                                                    const void *from, size_t size);

/* A machine starts with 128 KiB of local memory of its own. This gives it the caller's instead, at most that
 * large, which the sub-groups of a work-group can share. NULL brings its own back. */
TILEEMU_API tileemu_status tileemu_xe_set_local_memory(tileemu_machine *machine, void *memory, size_t size);

/* The dot products on plain values, with no machine. Signedness comes from the opcode. */
typedef struct tileemu_dot_form {
  size_t size;
  tileemu_opcode opcode;
  uint32_t modifiers;        /* 0 or TILEEMU_XE_PACKED */
  tileemu_type result, a, b; /* of a component, or of the scalar that packs four */
  tileemu_type accumulator;  /* AccSat forms only */
  uint32_t components;       /* 1 for packed scalars */
  uint32_t reserved;         /* 0 */
} tileemu_dot_form;

/* SPIR-V's operand rules. If one is broken the result is TILEEMU_FAULT_ILLEGAL, and `*reason` says which
 * unless `reason` is NULL. */
TILEEMU_API tileemu_status tileemu_check_dot(const tileemu_dot_form *form, const char **reason);

/* SPIR-V's numbers. */
typedef enum tileemu_capability {
  TILEEMU_CAPABILITY_INPUT_ALL = 6016,
  TILEEMU_CAPABILITY_INPUT_4X8 = 6017,
  TILEEMU_CAPABILITY_INPUT_4X8_PACKED = 6018,
  TILEEMU_CAPABILITY_DOT_PRODUCT = 6019
} tileemu_capability;

/* The two capabilities that a legal form needs: DotProduct, and the narrowest that covers its inputs. */
TILEEMU_API tileemu_status tileemu_dot_capabilities(const tileemu_dot_form *form,
                                                    tileemu_capability capabilities[2]);

/* `a` and `b` point to the components; `accumulator` and `*result` are bit patterns. Unless `undefined` is
 * NULL, it is set to whether an AccSat overflowed before its last addition; the result is then the exact sum,
 * clamped. */
TILEEMU_API tileemu_status tileemu_dot(const tileemu_dot_form *form, const void *a, const void *b,
                                       uint64_t accumulator, uint64_t *result, int *undefined);

#ifdef __cplusplus
}
#endif

#endif
