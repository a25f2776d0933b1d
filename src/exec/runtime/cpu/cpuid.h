/* What CPUID and XGETBV tell the program: the host's answers, with the target's AMX added. A module that
 * sees the target gets its AVX-512 and model too. */
#ifndef TE_EXEC_RUNTIME_CPU_CPUID_H
#define TE_EXEC_RUNTIME_CPU_CPUID_H

#include "exec/code/search.h"
#include "exec/runtime/gate.h"
#include "exec/runtime/load/modules.h"

te_gate_fn te_handle_cpuid, te_handle_xgetbv;

/* Sets te_runtime.host, .vectors and .host_has_amx. */
void te_detect_host(void);

/* Makes CPUID fault in this thread and those that it starts, if the host can, and sets
 * te_runtime.cpuid_faults. */
void te_fault_on_cpuid(void);

/* If a context in the runtime's own code has faulted at a CPUID, gives it the host's answer. */
bool te_answer_own_cpuid(greg_t *registers);

/* XCR0 as a module sees it. `module` is NULL for generated code. */
uint64_t te_shown_xcr0(const te_module *module);

/* In cpuid_target.c. Gives the host's answer the target's vendor, model, name and caches. */
void te_show_target(te_cpuid_result *answer, uint32_t leaf, uint32_t subleaf, tileemu_target target);

/* In shown.c. */
bool te_should_see_target(const te_module *module, const te_code_search *code);

#endif
