/* Sets of things that are ordered by address. All of it needs the lock. */
#ifndef TE_EXEC_RUNTIME_TREE_H
#define TE_EXEC_RUNTIME_TREE_H

#include <stdbool.h>
#include <stdint.h>

/* The first member of what it orders. A tree is a pointer to its root, and NULL is empty. */
typedef struct te_tree_node {
  struct te_tree_node *sides[2];
  uint64_t address;
} te_tree_node;

/* No two have one address. */
void te_tree_add(te_tree_node **tree, te_tree_node *node);
void te_tree_remove(te_tree_node **tree, const te_tree_node *node);

/* The first at or above an address, or NULL. */
te_tree_node *te_tree_from(te_tree_node *tree, uint64_t address);

/* In a tree of these, none overlap. Its node has the last address, so that te_tree_from finds a range by any
 * of its own. */
typedef struct te_extent {
  te_tree_node node;
  uint64_t start;
  uint32_t value;
} te_extent;

static inline uint64_t te_extent_end(const te_extent *range) {
  return range->node.address + 1;
}

/* The first range that overlaps these addresses, or NULL. */
const te_extent *te_extent_within(te_tree_node *tree, uint64_t start, uint64_t end);

/* Gives the addresses a value, or with 0 takes them out. */
void te_extent_set(te_tree_node **tree, uint64_t start, uint64_t end, uint32_t value);

#endif
