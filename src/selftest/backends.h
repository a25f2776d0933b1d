/* Holds a fast backend to the reference, under hostile floating-point modes. */
#ifndef TE_SELFTEST_BACKENDS_H
#define TE_SELFTEST_BACKENDS_H

#include "base/error.h"
#include "core/machine.h"
#include "selftest/cases.h"

/* Configures tmm0 to tmm2 as the case's C, A and B, and fills them. */
void te_load_amx_case(te_machine *machine, const te_amx_case *operands);

/* Runs one op on both machines, `fast` under one of several hostile modes. False, with the first difference,
 * unless their states and faults agree and the host's mode and flags are untouched. */
bool te_step_both(te_machine *fast, te_machine *reference, const te_op *op, uint32_t mode, te_error *error);

/* Runs `count` cases of one multiply, under settings that name the backend and the numerics. */
bool te_compare_amx_backend(const te_settings *settings, tileemu_opcode opcode, uint64_t seed, uint64_t count,
                            te_error *error);

#endif
