/* Expands instructions.def into a row for each mnemonic. */
#include "exec/avx512/helpers/helpers.h"
#include "exec/avx512/recipes.h"

#define te_recipe_none NULL
#define te_helper_none NULL
#define ROW_AT(mnemonic, recipe, helper, element, source_element, traits, variant)                           \
  [mnemonic] = {te_recipe_##recipe, te_helper_##helper, traits, element, source_element, variant},
#define TE_VECTOR_ROW(NAME, ...) ROW_AT(ZYDIS_MNEMONIC_##NAME, __VA_ARGS__)
#define TE_NEWER_VECTOR_ROW(NAME, ...) ROW_AT(TE_MNEMONIC_##NAME, __VA_ARGS__)

static const te_vector_row rows[TE_MNEMONIC_COUNT] = {
#include "exec/avx512/instructions.def"
};

const te_vector_row *te_vector_row_of(ZydisMnemonic mnemonic) {
  return rows[mnemonic].element ? &rows[mnemonic] : NULL;
}
