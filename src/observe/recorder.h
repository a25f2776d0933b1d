/* The recorder: turns what a machine does into records that replay without the program. */
#ifndef TE_OBSERVE_RECORDER_H
#define TE_OBSERVE_RECORDER_H

#include "observe/record.h"

/* The sink gets a WRITE of what a load saw and of each zmm input, a FAULT if there was one, the OP, and an
 * EXPECT of what a store left. Sites are the ops' own keys. */
void te_record_step(const te_record_sink *sink, const te_machine *machine, const te_event *event);

/* Records AMX state that was set without an instruction: by a signal, its return, fork or XRSTOR. */
void te_record_amx_state(const te_record_sink *sink, const te_amx_state *state);

#endif
