/* The lives of objects. The loader reads a handle before the driver can check it, so the memory of an object
 * is never freed. It is used again once many others have been released. */
#include "opencl/driver.h"

enum { QUARANTINE = 1024 };

static te_map known; /* every address that has held an object */

static struct {
  te_cl_object *oldest, *newest;
  uint32_t count;
} released[TE_CL_KIND_COUNT];

static te_cl_object *reuse(te_cl_kind kind) {
  te_cl_object *object = released[kind].oldest;
  if (released[kind].count <= QUARANTINE || object->holds) return NULL;
  released[kind].oldest = object->next_released;
  released[kind].count--;
  return object;
}

void *te_cl_create(te_cl_kind kind, size_t size, cl_context context, void (*destroy)(te_cl_object *object)) {
  te_cl_object *object = reuse(kind);
  if (!object && (!(object = malloc(size)) ||
                  !te_map_put(&known, (uintptr_t)object, (te_map_value){.pointer = object}))) {
    free(object);
    return NULL;
  }
  memset(object, 0, size);
  *object = (te_cl_object){&te_cl_dispatch, kind, .references = 1, .context = context, .destroy = destroy};
  if (context) te_cl_hold(context);
  return object;
}

bool te_cl_is(const void *handle, te_cl_kind kind) {
  const te_cl_object *object = te_map_get(&known, (uintptr_t)handle).pointer;
  return object && object->kind == kind;
}

static void destroy(te_cl_object *object) {
  const te_cl_kind kind = object->kind;
  object->kind = TE_CL_RELEASED;
  for (te_cl_callback *callback; (callback = object->destructors);) {
    object->destructors = callback->next;
    te_cl_call_later(callback);
  }
  if (object->destroy) object->destroy(object);
  *(released[kind].count++ ? &released[kind].newest->next_released : &released[kind].oldest) = object;
  released[kind].newest = object;
}

void te_cl_hold(void *object) {
  ((te_cl_object *)object)->holds++;
}

void te_cl_drop(void *handle) {
  for (te_cl_object *object = handle; object; object = (te_cl_object *)object->context) {
    if (--object->holds || object->references || object->kind == TE_CL_RELEASED) return;
    destroy(object);
  }
}

void te_cl_abandon(void *object) {
  ((te_cl_object *)object)->references--;
  te_cl_hold(object);
  te_cl_drop(object);
}

cl_int te_cl_retain(void *handle, te_cl_kind kind, cl_int invalid) {
  TE_CL_LOCKED;
  if (!te_cl_is(handle, kind)) return invalid;
  ((te_cl_object *)handle)->references++;
  return CL_SUCCESS;
}

cl_int te_cl_release(void *handle, te_cl_kind kind, cl_int invalid) {
  TE_CL_LOCKED;
  te_cl_object *object = handle;
  if (!te_cl_is(handle, kind) || object->references == 0) return invalid;
  te_cl_abandon(object);
  return CL_SUCCESS;
}
