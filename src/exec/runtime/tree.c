/* A treap, whose priorities are hashes of the addresses. */
#include "exec/runtime/tree.h"
#include "base/hash.h"
#include "exec/runtime/runtime.h"

static bool outranks(const te_node *first, const te_node *second) {
  return te_hash(0, first->address) > te_hash(0, second->address);
}

void te_tree_add(te_node **tree, te_node *node) {
  while (*tree && outranks(*tree, node)) tree = &(*tree)->sides[node->address > (*tree)->address];
  te_node *rest = *tree, **ends[2] = {&node->sides[0], &node->sides[1]};
  *tree = node;
  while (rest) {
    const bool above = rest->address > node->address;
    *ends[above] = rest;
    ends[above] = &rest->sides[!above];
    rest = *ends[above];
  }
  *ends[0] = *ends[1] = NULL;
}

void te_tree_remove(te_node **tree, const te_node *node) {
  while (*tree != node) tree = &(*tree)->sides[node->address > (*tree)->address];
  te_node *sides[2] = {node->sides[0], node->sides[1]};
  while (sides[0] && sides[1]) {
    const bool above = outranks(sides[1], sides[0]);
    *tree = sides[above];
    tree = &sides[above]->sides[!above];
    sides[above] = *tree;
  }
  *tree = sides[sides[1] != NULL];
}

te_node *te_tree_from(te_node *tree, uint64_t address) {
  te_node *found = NULL;
  for (; tree; tree = tree->sides[tree->address < address])
    if (tree->address >= address) found = tree;
  return found;
}

const te_range *te_range_within(te_node *tree, uint64_t start, uint64_t end) {
  const te_range *range = (const te_range *)te_tree_from(tree, start);
  return range && range->start < end && start < end ? range : NULL;
}

static void add_range(te_node **tree, uint64_t start, uint64_t end, uint32_t value) {
  if (start >= end || !value) return;
  te_range *range = te_allocate(sizeof *range);
  *range = (te_range){{.address = end - 1}, start, value};
  te_tree_add(tree, &range->node);
}

void te_range_set(te_node **tree, uint64_t start, uint64_t end, uint32_t value) {
  for (const te_range *found; (found = te_range_within(*tree, start, end)) != NULL;) {
    const te_range old = *found;
    te_tree_remove(tree, &found->node);
    te_release((void *)found, sizeof *found);
    add_range(tree, old.start, start, old.value);
    add_range(tree, end, te_range_end(&old), old.value);
  }
  add_range(tree, start, end, value);
}
