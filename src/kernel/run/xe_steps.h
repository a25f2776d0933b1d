/* Runs an Xe instruction on register images: bytes that lie as they would in the register file. Each function
 * finds registers for them and makes an op at the collective's site. NULL or false stops the kernel, and an
 * image that is returned lasts until the next op. */
#ifndef TE_KERNEL_RUN_XE_STEPS_H
#define TE_KERNEL_RUN_XE_STEPS_H

#include "kernel/run/call_site.h"
#include "num/dpas.h"

/* In bytes. */
typedef struct te_dpas_sizes {
  uint32_t a, b, c, d;
} te_dpas_sizes;

static inline te_dpas_sizes te_dpas_sizes_of(const te_dpas_form *form) {
  const uint32_t k = te_dpas_k(form->b, form->a), sums = form->rows * TE_SUBGROUP_SIZE;
  return (te_dpas_sizes){form->rows * k * te_types[form->a].bits / 8,
                         TE_SUBGROUP_SIZE * k * te_types[form->b].bits / 8, sums * te_types[form->c].bits / 8,
                         sums * te_types[form->d].bits / 8};
}

/* Returns D. `c` may be NULL, for zero. The form has 1 to 8 rows. */
const uint8_t *te_step_dpas(const te_collective *collective, const uint8_t *a, const uint8_t *b,
                            const uint8_t *c, const te_dpas_form *form);

/* It gives the op its site and register, and returns what a load has loaded. A store of a legal shape takes
 * te_block_bytes from `stored`. */
const uint8_t *te_step_block(const te_collective *collective, te_op *op, const uint8_t *stored);

/* A 2D block's address payload, as the hardware reads it. Each size is one less than the real one. */
typedef struct te_payload {
  uint64_t base;
  uint32_t width, height, pitch;
  int32_t x, y;
  uint8_t block_width, block_height, block_count, unused;
} te_payload;

/* The hardware takes the shape from the payload, so that must be the instruction's own. */
bool te_read_payload(const te_collective *collective, const uint8_t *payload, const te_block_shape *shape,
                     te_block_operands *block);

/* A gather or a scatter, in global or local memory. */
typedef struct te_lanes_call {
  bool stores;
  te_lanes_shape shape; /* legal on the hardware */
  uint32_t mask;
  uint64_t addresses[TE_MAX_LANES];
} te_lanes_call;

/* `data` has `count` runs. A gather leaves the lanes outside the mask as they are. */
bool te_step_lanes(const te_collective *collective, const te_lanes_call *call, uint8_t *data);

/* Gives the lanes an image as their result. What lies past its `size` is zero. */
void te_deliver_image(const te_collective *collective, const uint8_t *bytes, uint32_t size);

#endif
