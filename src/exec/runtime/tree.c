/* A treap, whose priorities are hashes of the addresses. */
#include "exec/runtime/tree.h"
#include "base/hash.h"
#include "exec/runtime/runtime.h"

static bool outranks(const te_tree_node *first, const te_tree_node *second) {
  return te_hash(0, first->address) > te_hash(0, second->address);
}

void te_tree_add(te_tree_node **tree, te_tree_node *node) {
  while (*tree && outranks(*tree, node)) tree = &(*tree)->sides[node->address > (*tree)->address];
  te_tree_node *rest = *tree, **ends[2] = {&node->sides[0], &node->sides[1]};
  *tree = node;
  while (rest) {
    const bool above = rest->address > node->address;
    *ends[above] = rest;
    ends[above] = &rest->sides[!above];
    rest = *ends[above];
  }
  *ends[0] = *ends[1] = NULL;
}

void te_tree_remove(te_tree_node **tree, const te_tree_node *node) {
  while (*tree != node) tree = &(*tree)->sides[node->address > (*tree)->address];
  te_tree_node *sides[2] = {node->sides[0], node->sides[1]};
  while (sides[0] && sides[1]) {
    const bool above = outranks(sides[1], sides[0]);
    *tree = sides[above];
    tree = &sides[above]->sides[!above];
    sides[above] = *tree;
  }
  *tree = sides[sides[1] != NULL];
}

te_tree_node *te_tree_from(te_tree_node *tree, uint64_t address) {
  te_tree_node *found = NULL;
  for (; tree; tree = tree->sides[tree->address < address])
    if (tree->address >= address) found = tree;
  return found;
}

const te_extent *te_extent_within(te_tree_node *tree, uint64_t start, uint64_t end) {
  const te_extent *range = (const te_extent *)te_tree_from(tree, start);
  return range && range->start < end && start < end ? range : NULL;
}

static void add_range(te_tree_node **tree, uint64_t start, uint64_t end, uint32_t value) {
  if (start >= end || !value) return;
  te_extent *range = te_allocate(sizeof *range);
  *range = (te_extent){{.address = end - 1}, start, value};
  te_tree_add(tree, &range->node);
}

void te_extent_set(te_tree_node **tree, uint64_t start, uint64_t end, uint32_t value) {
  for (const te_extent *found; (found = te_extent_within(*tree, start, end)) != NULL;) {
    const te_extent old = *found;
    te_tree_remove(tree, &found->node);
    te_release((void *)found, sizeof *found);
    add_range(tree, old.start, start, old.value);
    add_range(tree, end, te_extent_end(&old), old.value);
  }
  add_range(tree, start, end, value);
}
