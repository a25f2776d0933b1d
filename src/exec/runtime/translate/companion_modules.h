/* Decides which modules are shown the target's whole CPU, AVX-512 and model number included. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_COMPANION_MODULES_H
#define TE_EXEC_RUNTIME_TRANSLATE_COMPANION_MODULES_H

#include "exec/runtime/load/modules.h"

/* It reads the module's code, so it must come before any patch. */
bool te_should_see_target(const te_module *module);

#endif
