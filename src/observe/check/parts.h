/* What the checker's files call in each other. */
#ifndef TE_OBSERVE_CHECK_PARTS_H
#define TE_OBSERVE_CHECK_PARTS_H

#include "observe/check/checker.h"
#include <stddef.h>

void te_check_amx(te_checker *checker, const te_machine *machine, const te_event *event);
void te_check_config(te_checker *checker, const te_machine *machine, const te_event *event);
void te_check_xe(te_checker *checker, const te_machine *machine, const te_event *event);
void te_check_alignment(te_checker *checker, const te_machine *machine, const te_event *event);

/* te_check_bounds, for the allocation that `base` is meant for. */
te_bounds te_check_bounds_from(te_checker *checker, te_site site, uint64_t base,
                               const te_footprint *footprint, te_access access);

/* Something other than a multiply takes a tile's contents. */
void te_check_tile_read(te_checker *checker, uint32_t number);

/* garbage.c. Follows unwritten memory from the operands of a tile multiply into its result. Returns how many
 * rows, from the first, are free of it. */
uint32_t te_follow_garbage(te_checker *checker, const te_machine *machine, const te_op *op);

/* garbage.c. Reports the garbage in a result that is being read, or else marks its bytes as undefined. */
void te_judge_garbage(te_checker *checker, te_tile_state *tile);

/* Accesses to Xe registers by something other than an instruction. */
void te_check_registers_set(te_checker *checker, uint32_t offset, uint32_t size);
void te_check_registers_read(te_checker *checker, uint32_t offset, uint32_t size);

static inline void te_result_read(te_result_state *result) {
  if (result->unread) result->useful_site = result->site;
  result->unread = false;
}

/* A blocked kernel may compute a whole block at the matrix's edge and store only the tiles that exist. So a
 * multiply whose result has been read before may lose one. */
static inline bool te_result_is_needed(const te_result_state *result) {
  return result->unread && (result->site != result->useful_site || result->site == 0);
}

/* `op` overwrites a result. */
void te_check_result_destroyed(te_checker *checker, te_result_state *result, te_noted_register holder,
                               const te_op *op);

/* An undefined operand is reported at its load, if that is known. */
static inline void te_report_undefined(te_checker *checker, const te_noted_element *noted, te_site load,
                                       te_site use) {
  te_log_finding(&checker->log, &(te_finding){TE_FINDING_UNDEFINED_OPERAND, load ? load : use, load ? use : 0,
                                              .undefined_operand = {*noted}});
}

/* A tile multiply and a DPAS look alike: A is rows of elements, and B and C have 16 dwords or elements to a
 * row. B holds consecutive k side by side in each dword. */
typedef struct te_check_operand {
  tileemu_type type;
  const uint8_t *file;       /* the tile, or the register file */
  const uint64_t *undefined; /* a bit for each byte of that; NULL if the operand has none set */
  uint32_t offset;           /* of the operand in it, in bytes */
} te_check_operand;

typedef struct te_check_product te_check_product;
struct te_check_product {
  te_site site;
  uint32_t rows, columns, depth; /* M, N and K */
  uint32_t a_pitch;              /* in elements */
  bool crossed;                  /* A's k meets B's k ^ 1, as in the imaginary part of a complex product */
  te_check_operand a, b, c;      /* C has been overwritten: only its undefined bytes count */
  tileemu_type d_type;           /* for integers, the type whose range counts */
  const uint8_t *d;              /* the result */
  bool near_unsigned_limit;      /* D is u32, and an element of C was within reach of 2^32 */
  /* Sets the element's holder and address from its byte in the operand's file, and returns the site of
   * the load that brought it, or 0. */
  te_site (*trace)(const te_check_product *product, uint32_t byte, te_noted_element *noted);
  te_checker *checker;
  const te_machine *machine;
  const te_op *op;
};

/* Looks for undefined inputs, a NaN made of a zero, and overflow, in a multiply that has completed. */
void te_check_product_values(const te_check_product *product);

/* More than one multiply can add to an integer, which is 64 * 255 * 255. */
enum { TE_OVERFLOW_REACH = 1 << 23 };

/* Whether any of the dwords is within that reach of `limit`, modulo 2^32. `size` is a multiple of 16 bytes.
 */
bool te_any_near(const uint8_t *dwords, uint32_t size, uint32_t limit);

#endif
