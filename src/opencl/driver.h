/* The OpenCL driver: one platform with one device, under one lock. A command runs on the thread that makes it
 * ready, before that call returns. */
#ifndef TE_OPENCL_DRIVER_H
#define TE_OPENCL_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

#include "base/list.h"
#include "exec/gpu/session.h"
#include "kernel/run/crew.h"

/* DPC++'s runtime asks for these two, which no header declares. */
cl_int clEnqueueReadGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name,
                                        cl_bool blocking, size_t size, size_t offset, void *host,
                                        cl_uint count, const cl_event *waits, cl_event *event);
cl_int clEnqueueWriteGlobalVariableINTEL(cl_command_queue queue, cl_program program, const char *name,
                                         cl_bool blocking, size_t size, size_t offset, const void *host,
                                         cl_uint count, const cl_event *waits, cl_event *event);

#define TE_ENTRY(name) __typeof__(name) te_##name;
#define TE_EXTENSION(name) __typeof__(name) te_##name;
#include "opencl/entries.def"

enum { TE_CL_BUFFER_ALIGNMENT = 128 };
#define TE_CL_MOST_BYTES (UINT64_C(4) << 30) /* of one allocation */

typedef enum te_cl_kind {
  TE_CL_RELEASED,
  TE_CL_CONTEXT,
  TE_CL_QUEUE,
  TE_CL_EVENT,
  TE_CL_BUFFER,
  TE_CL_PROGRAM,
  TE_CL_KERNEL,
  TE_CL_KIND_COUNT
} te_cl_kind;

/* A function of the host's, which is called with the object, maybe a status, and `data`. */
typedef struct te_cl_callback {
  struct te_cl_callback *next;
  void (*function)(void);
  struct te_cl_object *object;
  void *data;
  cl_int status; /* of an event: that which is waited for, and then that which is passed */
} te_cl_callback;

/* The start of every object. It lives while the host or another object refers to it. */
typedef struct te_cl_object {
  const cl_icd_dispatch *dispatch; /* first, for the loader */
  te_cl_kind kind;
  cl_uint references, holds; /* the host's, and the driver's */
  cl_context context;        /* which it holds; NULL for a context */
  void (*destroy)(struct te_cl_object *object);
  te_cl_callback *destructors; /* the newest first */
  struct te_cl_object *next_released;
} te_cl_object;

/* NOLINTBEGIN(bugprone-reserved-identifier): the API names these */
struct _cl_platform_id {
  const cl_icd_dispatch *dispatch;
};

struct _cl_device_id {
  const cl_icd_dispatch *dispatch;
};

typedef void(CL_CALLBACK *te_cl_error_fn)(const char *message, const void *details, size_t size, void *data);

struct _cl_context {
  te_cl_object object;
  cl_context_properties properties[5];
  size_t property_bytes;
  te_cl_error_fn notify;
  void *notify_data;
};
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct te_cl_driver {
  const te_gpu_options *options;
  te_device device;
  te_worker *worker;
  te_crew *crew;
} te_cl_driver;

extern te_cl_driver te_cl;
extern const cl_icd_dispatch te_cl_dispatch;
extern struct _cl_platform_id te_cl_platform;
extern struct _cl_device_id te_cl_device;

/* Sets the driver up, the first time. False if that could not be done. */
bool te_cl_start(void);

/* What LLVM has written to the device's log since the last call. */
const char *te_cl_take_log(void);

/* Holds the lock until the end of the block. Callbacks that fall due meanwhile are made after that. */
#define TE_CL_LOCKED __attribute__((cleanup(te_cl_unlock), unused)) const bool locked = te_cl_lock()
bool te_cl_lock(void);
void te_cl_unlock(const bool *unused);

/* The first lets go of the lock until the second is called, or for no reason. */
void te_cl_wait(void);
void te_cl_wake(void);

/* Takes the callback over, and keeps its object until it has been made. */
void te_cl_call_later(te_cl_callback *callback);
bool te_cl_add_callback(te_cl_callback **list, te_cl_callback callback);
cl_int te_cl_add_destructor(te_cl_object *object, void (*function)(void), void *data);

/* Tells a context's callback, if it has one. */
void te_cl_notify(cl_context context, const char *message);

/* A zeroed object with one reference, or NULL. `destroy` frees what it owns. */
void *te_cl_create(te_cl_kind kind, size_t size, cl_context context, void (*destroy)(te_cl_object *object));

/* Whether any pointer at all is a live object of that kind. */
bool te_cl_is(const void *handle, te_cl_kind kind);
cl_int te_cl_retain(void *handle, te_cl_kind kind, cl_int invalid);
cl_int te_cl_release(void *handle, te_cl_kind kind, cl_int invalid);
void te_cl_hold(void *object);
void te_cl_drop(void *handle);

/* Gives up a reference that the host never got. */
void te_cl_abandon(void *object);

/* Ends a function that returns a handle. */
static inline void *te_cl_result(void *handle, cl_int status, cl_int *out) {
  if (out) *out = status;
  return handle;
}

static inline cl_int te_cl_check_devices(cl_uint count, const cl_device_id *devices) {
  if (!count != !devices) return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < count; i++)
    if (devices[i] != &te_cl_device) return CL_INVALID_DEVICE;
  return CL_SUCCESS;
}

/* Where the answer to a query goes. */
typedef struct te_cl_reply {
  size_t room;
  void *value;
  size_t *size;
} te_cl_reply;

static inline cl_int te_cl_answer(te_cl_reply reply, const void *bytes, size_t size) {
  if (reply.value && reply.room < size) return CL_INVALID_VALUE;
  if (reply.value && size) memcpy(reply.value, bytes, size);
  if (reply.size) *reply.size = size;
  return CL_SUCCESS;
}

static inline cl_int te_cl_answer_text(te_cl_reply reply, const char *text) {
  return te_cl_answer(reply, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses,bugprone-sizeof-expression) */
#define TE_CL_ANSWER(reply, type, ...)                                                                       \
  te_cl_answer(reply, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

/* The platform's and the device's, as one string or with their versions. */
cl_int te_cl_answer_extensions(te_cl_reply reply, bool versioned);

#endif
