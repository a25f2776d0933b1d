/* What the device says that it lacks: images, samplers, pipes, OpenGL, parts, and queues and kernels of its
 * own. The loader calls these without a check, so each must exist. */
#include "opencl/driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

#define FAILS(name, status, ...)                                                                             \
  cl_int te_##name(__VA_ARGS__) {                                                                            \
    return status;                                                                                           \
  }
#define MAKES_NO(type, name, status, ...)                                                                    \
  type te_##name(__VA_ARGS__, cl_int *out) {                                                                 \
    return te_cl_result(NULL, status, out);                                                                  \
  }
#define WAITING cl_uint count, const cl_event *waits, cl_event *event
#define QUERY cl_uint name, size_t room, void *value, size_t *size

typedef const size_t *sizes;
typedef const cl_image_format *format;

/* clang-format off */
MAKES_NO(cl_mem, clCreateImage, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b, format c,
    const cl_image_desc *d, void *e)
MAKES_NO(cl_mem, clCreateImage2D, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b, format c, size_t d,
    size_t e, size_t f, void *g)
MAKES_NO(cl_mem, clCreateImage3D, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b, format c, size_t d,
    size_t e, size_t f, size_t g, size_t h, void *i)
MAKES_NO(cl_mem, clCreateImageWithProperties, CL_INVALID_OPERATION, cl_context a, const cl_mem_properties *b,
    cl_mem_flags c, format d, const cl_image_desc *e, void *f)
FAILS(clGetImageInfo, CL_INVALID_MEM_OBJECT, cl_mem a, QUERY)
FAILS(clEnqueueReadImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_bool c, sizes d, sizes e,
    size_t f, size_t g, void *h, WAITING)
FAILS(clEnqueueWriteImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_bool c, sizes d, sizes e,
    size_t f, size_t g, const void *h, WAITING)
FAILS(clEnqueueCopyImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_mem c, sizes d, sizes e,
    sizes f, WAITING)
FAILS(clEnqueueFillImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, const void *c, sizes d, sizes e,
    WAITING)
MAKES_NO(void *, clEnqueueMapImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_bool c,
    cl_map_flags d, sizes e, sizes f, size_t *g, size_t *h, WAITING)
FAILS(clEnqueueCopyImageToBuffer, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_mem c, sizes d,
    sizes e, size_t f, WAITING)
FAILS(clEnqueueCopyBufferToImage, CL_INVALID_OPERATION, cl_command_queue a, cl_mem b, cl_mem c, size_t d,
    sizes e, sizes f, WAITING)
MAKES_NO(cl_sampler, clCreateSampler, CL_INVALID_OPERATION, cl_context a, cl_bool b, cl_addressing_mode c,
    cl_filter_mode d)
MAKES_NO(cl_sampler, clCreateSamplerWithProperties, CL_INVALID_OPERATION, cl_context a,
    const cl_sampler_properties *b)
FAILS(clRetainSampler, CL_INVALID_SAMPLER, cl_sampler a)
FAILS(clReleaseSampler, CL_INVALID_SAMPLER, cl_sampler a)
FAILS(clGetSamplerInfo, CL_INVALID_SAMPLER, cl_sampler a, QUERY)
MAKES_NO(cl_mem, clCreatePipe, CL_INVALID_OPERATION, cl_context a, cl_mem_flags b, cl_uint c, cl_uint d,
    const cl_pipe_properties *e)
FAILS(clGetPipeInfo, CL_INVALID_MEM_OBJECT, cl_mem a, QUERY)
FAILS(clCreateSubDevices, CL_INVALID_VALUE, cl_device_id a, const cl_device_partition_property *b, cl_uint c,
    cl_device_id *d, cl_uint *e)
FAILS(clSetDefaultDeviceCommandQueue, CL_INVALID_OPERATION, cl_context a, cl_device_id b, cl_command_queue c)
FAILS(clSetCommandQueueProperty, CL_INVALID_OPERATION, cl_command_queue a, cl_command_queue_properties b,
    cl_bool c, cl_command_queue_properties *d)
MAKES_NO(cl_program, clCreateProgramWithBuiltInKernels, CL_INVALID_VALUE, cl_context a, cl_uint b,
    const cl_device_id *c, const char *d)
FAILS(clSetProgramReleaseCallback, CL_INVALID_OPERATION, cl_program a, void (*b)(cl_program, void *), void *c)
FAILS(clEnqueueNativeKernel, CL_INVALID_OPERATION, cl_command_queue a, void (*b)(void *), void *c, size_t d,
    cl_uint e, const cl_mem *f, const void **g, WAITING)
MAKES_NO(cl_mem, clCreateFromGLBuffer, CL_INVALID_CONTEXT, cl_context a, cl_mem_flags b, cl_GLuint c)
MAKES_NO(cl_mem, clCreateFromGLTexture, CL_INVALID_CONTEXT, cl_context a, cl_mem_flags b, cl_GLenum c,
    cl_GLint d, cl_GLuint e)
MAKES_NO(cl_mem, clCreateFromGLTexture2D, CL_INVALID_CONTEXT, cl_context a, cl_mem_flags b, cl_GLenum c,
    cl_GLint d, cl_GLuint e)
MAKES_NO(cl_mem, clCreateFromGLTexture3D, CL_INVALID_CONTEXT, cl_context a, cl_mem_flags b, cl_GLenum c,
    cl_GLint d, cl_GLuint e)
MAKES_NO(cl_mem, clCreateFromGLRenderbuffer, CL_INVALID_CONTEXT, cl_context a, cl_mem_flags b, cl_GLuint c)
FAILS(clGetGLObjectInfo, CL_INVALID_GL_OBJECT, cl_mem a, cl_gl_object_type *b, cl_GLuint *c)
FAILS(clGetGLTextureInfo, CL_INVALID_GL_OBJECT, cl_mem a, QUERY)
FAILS(clEnqueueAcquireGLObjects, CL_INVALID_CONTEXT, cl_command_queue a, cl_uint b, const cl_mem *c, WAITING)
FAILS(clEnqueueReleaseGLObjects, CL_INVALID_CONTEXT, cl_command_queue a, cl_uint b, const cl_mem *c, WAITING)
FAILS(clGetGLContextInfoKHR, CL_INVALID_OPERATION, const cl_context_properties *a, QUERY)
/* clang-format on */

cl_int te_clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                     cl_uint room, cl_image_format *formats, cl_uint *count) {
  if (count) *count = 0;
  return formats && !room ? CL_INVALID_VALUE : CL_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
