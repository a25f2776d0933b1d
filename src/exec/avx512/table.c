/* Expands instructions.def into a row for each of Zydis's mnemonics. */
#include "exec/avx512/helpers/helpers.h"
#include "exec/avx512/recipes.h"

#define te_recipe_none NULL
#define te_helper_none NULL
#define TE_VECTOR_ROW(NAME, recipe, helper, element, source_element, traits, variant)                        \
  [ZYDIS_MNEMONIC_##                                                                                         \
      NAME] = {te_recipe_##recipe, te_helper_##helper, traits, element, source_element, variant},

static const te_vector_row rows[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
#include "exec/avx512/instructions.def"
};

const te_vector_row *te_vector_row_of(ZydisMnemonic mnemonic) {
  return rows[mnemonic].element ? &rows[mnemonic] : NULL;
}
