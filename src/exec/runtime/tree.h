/* Sets of things that are ordered by address. All of it needs the lock. */
#ifndef TE_EXEC_RUNTIME_TREE_H
#define TE_EXEC_RUNTIME_TREE_H

#include <stdbool.h>
#include <stdint.h>

/* The first member of what it orders. A tree is a pointer to its root, and NULL is empty. */
typedef struct te_node {
  struct te_node *sides[2];
  uint64_t address;
} te_node;

/* No two have one address. */
void te_tree_add(te_node **tree, te_node *node);
void te_tree_remove(te_node **tree, const te_node *node);

/* The first at or above an address, or NULL. */
te_node *te_tree_from(te_node *tree, uint64_t address);

/* In a tree of these, none overlap. Its node has the last address, so that te_tree_from finds a range by any
 * of its own. */
typedef struct te_range {
  te_node node;
  uint64_t start;
  uint32_t value;
} te_range;

static inline uint64_t te_range_end(const te_range *range) {
  return range->node.address + 1;
}

/* The first range that overlaps these addresses, or NULL. */
const te_range *te_range_within(te_node *tree, uint64_t start, uint64_t end);

/* Gives the addresses a value, or with 0 takes them out. */
void te_range_set(te_node **tree, uint64_t start, uint64_t end, uint32_t value);

#endif
