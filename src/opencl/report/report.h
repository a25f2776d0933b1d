/* What the driver tells the session of `exec`. Without one it prints problems itself, on standard error. All
 * but the first two need the lock. */
#ifndef TE_OPENCL_REPORT_H
#define TE_OPENCL_REPORT_H

#include "kernel/compile/compile.h"
#include "opencl/driver.h"

/* session.c. The options, which stay. */
const te_gpu_options *te_cl_join_session(void);

/* session.c. Where the worker's ops go. */
te_record_sink te_cl_recording(void);

/* session.c. The child of a fork is a process of its own. */
void te_cl_report_forked(void);
void te_cl_report_compile_time(double seconds);

/* session.c. Keeps a source that has no file, for messages and the debugger. */
void te_cl_report_source(const char *name, const te_blob *text);

/* session.c. Names a buffer in the recording. It may be NULL. */
void te_cl_report_buffer(const te_buffer *buffer, const te_parameter *parameter);

/* session.c. For report.c: the session with its own lock held; the end of that; and the end of a stretch of
 * the recording. */
te_gpu_session *te_cl_enter_session(void);
void te_cl_leave_session(void);
void te_cl_flush_recording(void);

/* session.c. This process has started a kernel. It comes between those first two. */
void te_cl_count_process(void);

/* report.c. These tell the context too. */
void te_cl_report_trouble(cl_context context, te_gpu_note_kind kind, const char *text);
void te_cl_report_refused(cl_context context, const te_kernel *kernel, const char *text);

/* report.c. False if the kernel was stopped. */
bool te_cl_run_reported(cl_context context, const te_kernel *kernel, const te_dispatch *dispatch);

#endif
