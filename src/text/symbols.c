/* The names that a text trace defines. */
#include "text/symbols.h"
#include "base/hash.h"
#include <stdlib.h>
#include <string.h>

typedef struct te_symbol_entry {
  te_symbol symbol;
  struct te_symbol_entry *next_scoped;
  size_t length;
  char name[];
} entry;

/* The entry of that name, or NULL and the key under which it would go. */
static entry *look_up(const te_symbols *symbols, te_word name, uint64_t *key) {
  for (*key = te_hash_bytes(0, name.text, name.length);; ++*key) {
    entry *found = te_map_get(&symbols->map, *key).pointer;
    if (!found || (found->length == name.length && memcmp(found->name, name.text, name.length) == 0))
      return found;
  }
}

const te_symbol *te_symbols_find(const te_symbols *symbols, te_word name) {
  uint64_t key;
  const entry *found = look_up(symbols, name, &key);
  return found && found->symbol.kind != TE_SYMBOL_NONE ? &found->symbol : NULL;
}

bool te_symbols_put(te_symbols *symbols, te_word name, te_symbol symbol) {
  uint64_t key;
  entry *own = look_up(symbols, name, &key);
  if (!own) {
    own = calloc(1, sizeof *own + name.length);
    if (!own || !te_map_put(&symbols->map, key, (te_map_value){.pointer = own})) {
      free(own);
      return false;
    }
    own->length = name.length;
    memcpy(own->name, name.text, name.length);
    symbols->bytes += sizeof *own + name.length;
  }
  if (symbol.depth && own->symbol.kind == TE_SYMBOL_NONE) {
    own->next_scoped = symbols->scoped;
    symbols->scoped = own;
  }
  own->symbol = symbol;
  return true; /* NOLINT(clang-analyzer-unix.Malloc): the map owns it */
}

void te_symbols_leave(te_symbols *symbols, uint64_t depth) {
  for (; symbols->scoped && symbols->scoped->symbol.depth > depth;
       symbols->scoped = symbols->scoped->next_scoped)
    symbols->scoped->symbol.kind = TE_SYMBOL_NONE;
}

void te_symbols_free(te_symbols *symbols) {
  for (uint64_t i = 0; i < symbols->map.capacity; i++) free(symbols->map.slots[i].value.pointer);
  te_map_free(&symbols->map);
}
