/* The Xe instructions, their rules, and what observers can ask about one. */
#ifndef TE_CORE_XE_XE_H
#define TE_CORE_XE_XE_H

#include "core/machine.h"
#include "core/xe/block.h"

te_execute_fn te_xe_dpas, te_xe_load_block, te_xe_store_block, te_xe_prefetch_block;
te_execute_fn te_xe_gather, te_xe_scatter, te_xe_load_matrix, te_xe_store_matrix, te_xe_dot;

/* values[0] of a TE_RULE_XE fault, and what follows it. All are `illegal` but the last, a page fault. */
typedef enum te_xe_rule {
  TE_XE_REGISTER_RANGE, /* offset, bytes, registers in the file */
  TE_XE_ALIGNMENT,      /* offset, the multiple needed, the operand's letter */
  TE_XE_DPAS_SHAPE,
  TE_XE_DPAS_TYPES,
  TE_XE_BLOCK_SHAPE,
  TE_XE_LANES_SHAPE,
  TE_XE_OFFSET_TYPE,
  TE_XE_MATRIX_LAYOUT,
  TE_XE_MATRIX_TILE,
  TE_XE_MATRIX_BLOCKS,
  TE_XE_DOT_FORM,
  TE_XE_DOT_LANES,
  TE_XE_LOCAL_RANGE /* offset, bytes, size of local memory */
} te_xe_rule;

static inline te_fault te_xe_illegal(te_xe_rule rule, uint64_t first, uint64_t second, uint64_t third) {
  return (te_fault){TILEEMU_FAULT_ILLEGAL, TE_RULE_XE, {rule, first, second, third}};
}

/* The fault, if any, that keeps an Xe op from starting on a machine with these resolved settings. */
te_fault te_xe_validate(const te_settings *settings, const te_op *op);

/* The rest of this file takes only ops that te_xe_validate accepts. */

te_register_use te_xe_register_use(const te_op *op);

typedef enum te_byte_link {
  TE_LINK_NONE,    /* the op leaves this byte alone */
  TE_LINK_MEMORY,  /* it moves to or from `address`, in global or local memory as the event says */
  TE_LINK_CLIPPED, /* outside the surface, or masked: loaded as zero, and not stored */
  TE_LINK_PADDING  /* loaded as zero, and not stored */
} te_byte_link;

/* What a load or store does with the register byte at `offset`. A gather or scatter reads its offsets from
 * the machine, so ask before a gather overwrites them. */
te_byte_link te_xe_byte_link(const te_machine *machine, const te_op *op, uint32_t offset, uint64_t *address);

/* The arithmetic of a DPAS on this machine's registers, for te_dpas_element and te_dpas_explain. */
te_dpas_product te_dpas_product_of(const te_machine *machine, const te_op *op);

te_dot_form te_dot_form_of(const te_op *op);

/* The address that a lane of a gather or scatter starts at. */
uint64_t te_lane_address(const te_machine *machine, const te_lanes_operands *lanes, uint32_t lane);

/* The turns that local memory takes over the fewest possible, when `count` lanes (at most 32) each access
 * `bytes` (at most 512) at once. Lanes that share a dword share a turn. `banks` is at most 64. */
uint32_t te_bank_conflicts(const uint64_t *offsets, uint32_t count, uint32_t bytes, uint32_t banks);

#endif
