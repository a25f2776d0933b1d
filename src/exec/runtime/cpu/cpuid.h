/* What CPUID and XGETBV tell the program, in each view. */
#ifndef TE_EXEC_RUNTIME_CPU_CPUID_H
#define TE_EXEC_RUNTIME_CPU_CPUID_H

#include "exec/runtime/cpu/view.h"
#include "exec/runtime/gate.h"

te_gate_fn te_handle_cpuid, te_handle_xgetbv;

/* Sets te_runtime.host, .vectors and .host_has_amx. */
void te_detect_host(void);

/* Makes CPUID fault in this thread and those that it starts, if the host can, and sets
 * te_runtime.cpuid_faults. */
void te_fault_on_cpuid(void);

/* If a context in the runtime's own code has faulted at a CPUID, gives it the host's answer. */
bool te_answer_own_cpuid(greg_t *registers);

/* The host's own answer, whether or not CPUID faults. */
te_cpuid_result te_ask_host(uint32_t leaf, uint32_t subleaf);

te_cpuid_result te_shown_cpuid(te_cpu_view view, uint32_t leaf, uint32_t subleaf);
uint64_t te_shown_xcr0(te_cpu_view view);

/* cpuid_target.c. The target's identity, caches and topology, without feature bits. Zero for any other leaf.
 */
te_cpuid_result te_describe_target(uint32_t leaf, uint32_t subleaf);

#endif
