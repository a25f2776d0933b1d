/* Which features the program is shown, and which of them the host runs by itself. */
#ifndef TE_EXEC_RUNTIME_CPU_VIEW_H
#define TE_EXEC_RUNTIME_CPU_VIEW_H

#include "exec/code/search.h"
#include "exec/runtime/load/modules.h"

typedef enum te_cpu_view {
  TE_VIEW_LIBRARY, /* one of the others, but the C library must find no reason to choose emulated code */
  TE_VIEW_HOST,    /* the host, with the target's AMX */
  TE_VIEW_TARGET   /* the target, and nothing of the host's that it lacks */
} te_cpu_view;

/* Applies --avx512 to a module that is being added. */
bool te_should_see_target(const te_module *module, const te_code_search *code);

/* `module` is NULL for generated code. */
te_cpu_view te_view_of(const te_module *module);

/* What the kernel seems to say, which is the same for every module. */
te_cpu_view te_kernel_view(void);

/* Whether it has the target's name, model and caches. */
bool te_view_is_intels(te_cpu_view view);

bool te_view_shows(te_cpu_view view, te_cpu_flag flag);

/* False too for what --host avx2 rules out, and for what is emulated on every host. */
bool te_host_runs(te_cpu_flag flag);

/* Whether the emulated CPU has it, whatever is shown. */
static inline bool te_has_flag(te_cpu_flag flag) {
  return te_cpu_has(te_runtime.options.settings.target, &te_runtime.options.changes, flag);
}

#endif
