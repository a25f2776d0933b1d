/* The driver's start, its lock, and the callbacks that wait for the lock to be free. */
#include "num/backend.h"
#include "opencl/report/report.h"

typedef struct notice {
  struct notice *next;
  te_cl_error_fn function;
  void *data;
  char message[];
} notice;

te_cl_driver te_cl;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;
static te_cl_callback *due, **due_end = &due;
static notice *notices;
static te_blob log_text;

static void before_fork(void) {
  pthread_mutex_lock(&lock);
}

static void in_parent(void) {
  pthread_mutex_unlock(&lock);
}

static void in_child(void) {
  pthread_cond_init(&change, NULL);
  te_cl_report_forked();
  pthread_mutex_unlock(&lock);
}

static void start_once(void) {
  const te_gpu_options *options = te_cl.options = te_cl_join_session();
  te_device *device = &te_cl.device;
  *device = (te_device){options->settings,
                        options->check,
                        &options->suppressions,
                        open_memstream(&log_text.bytes, &log_text.size),
                        .lanes = options->lanes,
                        .profile = options->profile,
                        .has_marker =
                            options->check && !(options->suppressions.disabled >> TE_CODE_UNINITIALIZED & 1)};
  if (device->settings.backend == TILEEMU_BACKEND_AUTO) device->settings.backend = te_backend_best();
  if (!device->log || pthread_atfork(before_fork, in_parent, in_child) != 0) return;
  te_cl.worker = te_worker_create(device, stdout, te_cl_recording());
  if (te_cl.worker) te_cl.crew = te_crew_create(device, te_cl.worker, options->threads);
}

bool te_cl_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  return te_cl.crew;
}

const char *te_cl_take_log(void) {
  fputc('\0', te_cl.device.log);
  const bool is_whole = fflush(te_cl.device.log) == 0;
  rewind(te_cl.device.log);
  return is_whole ? log_text.bytes : "";
}

bool te_cl_lock(void) {
  return pthread_mutex_lock(&lock) == 0;
}

static void call(const te_cl_callback *callback, bool is_event) {
  if (is_event)
    ((void (*)(void *, cl_int, void *))callback->function)(callback->object, callback->status,
                                                           callback->data);
  else
    ((void (*)(void *, void *))callback->function)(callback->object, callback->data);
}

/* A callback may call the driver, which then makes only those that fall due in that call. */
static void make_callbacks(void) {
  te_cl_callback *callback = due;
  notice *told = notices;
  due = NULL;
  due_end = &due;
  notices = NULL;
  for (notice *next; told; told = next) {
    next = told->next;
    pthread_mutex_unlock(&lock);
    told->function(told->message, NULL, 0, told->data);
    free(told);
    pthread_mutex_lock(&lock);
  }
  for (te_cl_callback *next; callback; callback = next) {
    const te_cl_kind kind = callback->object->kind;
    next = callback->next;
    pthread_mutex_unlock(&lock);
    call(callback, kind == TE_CL_EVENT);
    pthread_mutex_lock(&lock);
    te_cl_drop(callback->object);
    free(callback);
  }
}

void te_cl_unlock(const bool *unused) {
  (void)unused;
  while (due || notices) make_callbacks();
  pthread_mutex_unlock(&lock);
}

void te_cl_wait(void) {
  if (due || notices)
    make_callbacks();
  else
    pthread_cond_wait(&change, &lock);
}

void te_cl_wake(void) {
  pthread_cond_broadcast(&change);
}

void te_cl_call_later(te_cl_callback *callback) {
  te_cl_hold(callback->object);
  callback->next = NULL;
  *due_end = callback;
  due_end = &callback->next;
}

bool te_cl_add_callback(te_cl_callback **list, te_cl_callback callback) {
  te_cl_callback *kept = malloc(sizeof *kept);
  if (!kept) return false;
  *kept = callback;
  kept->next = *list;
  *list = kept;
  return true;
}

cl_int te_cl_add_destructor(te_cl_object *object, void (*function)(void), void *data) {
  if (!function) return CL_INVALID_VALUE;
  return te_cl_add_callback(&object->destructors, (te_cl_callback){.function = function, object, data})
             ? CL_SUCCESS
             : CL_OUT_OF_HOST_MEMORY;
}

void te_cl_notify(cl_context context, const char *message) {
  notice *told = context->notify ? malloc(sizeof *told + strlen(message) + 1) : NULL;
  if (!told) return;
  *told = (notice){notices, context->notify, context->notify_data};
  memcpy(told->message, message, strlen(message) + 1);
  notices = told;
}
