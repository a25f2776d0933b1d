/* What the device says of itself. */
#include "kernel/source/extensions.h"
#include "opencl/driver.h"

#define U32(name, value)                                                                                     \
  { CL_DEVICE_##name, sizeof(cl_uint), value }
#define U64(name, value)                                                                                     \
  { CL_DEVICE_##name, sizeof(cl_ulong), value } /* and sizes, handles and bit fields */
#define WIDTHS(type, value) U32(PREFERRED_VECTOR_WIDTH_##type, value), U32(NATIVE_VECTOR_WIDTH_##type, value)
#define EMPTY(name)                                                                                          \
  { CL_DEVICE_##name, 0, 0 }
#define NO_TEXT(name)                                                                                        \
  { CL_DEVICE_##name, 1, 0 }

#define IEEE                                                                                                 \
  (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF |        \
   CL_FP_FMA)
#define ORDERS_AND_SCOPES                                                                                    \
  (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |        \
   CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
#define USM_ACCESS (CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL)

/* cl_ext_float_atomics, which older headers lack: loads and stores, sums, minima and maxima, global and
 * local. */
#ifndef CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
#define CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT 0x4231
#define CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT 0x4232
#define CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT 0x4233
#endif
enum { FLOAT_ATOMICS = 7 << 16 | 7 };

typedef struct fact {
  cl_device_info name;
  uint32_t bytes;
  uint64_t value;
} fact;

/* clang-format off */
static const fact facts[] = {
    U64(TYPE, CL_DEVICE_TYPE_GPU), U32(VENDOR_ID, 0x8086), U32(NUMERIC_VERSION, CL_MAKE_VERSION(3, 0, 0)),
    U32(AVAILABLE, CL_TRUE), U32(COMPILER_AVAILABLE, CL_TRUE), U32(LINKER_AVAILABLE, CL_TRUE),
    U32(ADDRESS_BITS, 64), U32(ENDIAN_LITTLE, CL_TRUE), U32(REFERENCE_COUNT, 1),
    U64(EXECUTION_CAPABILITIES, CL_EXEC_KERNEL), U64(PROFILING_TIMER_RESOLUTION, 1),
    U64(QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    U32(PREFERRED_INTEROP_USER_SYNC, CL_TRUE), U64(PRINTF_BUFFER_SIZE, 4 << 20),

    U32(MAX_WORK_ITEM_DIMENSIONS, 3), U64(MAX_WORK_GROUP_SIZE, TE_MAX_WORK_GROUP),
    U32(MAX_NUM_SUB_GROUPS, TE_MAX_SUB_GROUPS), U64(PREFERRED_WORK_GROUP_SIZE_MULTIPLE, TE_MAX_LANES),
    U32(NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE), U32(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_TRUE),
    U32(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE), U32(GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE),
    U64(MAX_PARAMETER_SIZE, 2048), U32(MAX_CONSTANT_ARGS, 8),

    WIDTHS(CHAR, 16), WIDTHS(SHORT, 8), WIDTHS(INT, 4), WIDTHS(LONG, 1),
    WIDTHS(HALF, 8), WIDTHS(FLOAT, 1), WIDTHS(DOUBLE, 1),
    U64(HALF_FP_CONFIG, IEEE), U64(DOUBLE_FP_CONFIG, IEEE),
    U64(SINGLE_FP_CONFIG, IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
    U64(INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR),
    /* With the bit for DPAS, libraries turn to native code. */
    U64(FEATURE_CAPABILITIES_INTEL, CL_DEVICE_FEATURE_FLAG_DP4A_INTEL), U32(NUM_THREADS_PER_EU_INTEL, 8),

    U64(GLOBAL_MEM_SIZE, 3 * TE_CL_MOST_BYTES), U64(MAX_MEM_ALLOC_SIZE, TE_CL_MOST_BYTES),
    U64(MAX_CONSTANT_BUFFER_SIZE, TE_CL_MOST_BYTES), U64(MAX_GLOBAL_VARIABLE_SIZE, 64 << 10),
    U64(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 64 << 20), U32(GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE),
    U32(GLOBAL_MEM_CACHELINE_SIZE, 64), U64(GLOBAL_MEM_CACHE_SIZE, 18 << 20), U32(LOCAL_MEM_TYPE, CL_LOCAL),
    U32(MEM_BASE_ADDR_ALIGN, 8 * TE_CL_BUFFER_ALIGNMENT), U32(MIN_DATA_TYPE_ALIGN_SIZE, TE_CL_BUFFER_ALIGNMENT),
    U32(ERROR_CORRECTION_SUPPORT, CL_FALSE), U32(HOST_UNIFIED_MEMORY, CL_FALSE),
    U64(SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), U64(HOST_MEM_CAPABILITIES_INTEL, USM_ACCESS),
    U64(DEVICE_MEM_CAPABILITIES_INTEL, USM_ACCESS), U64(SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, USM_ACCESS),
    U64(CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0), U64(SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0),

    U64(ATOMIC_MEMORY_CAPABILITIES, ORDERS_AND_SCOPES),
    U64(ATOMIC_FENCE_CAPABILITIES, ORDERS_AND_SCOPES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    U64(HALF_FP_ATOMIC_CAPABILITIES_EXT, FLOAT_ATOMICS), U64(SINGLE_FP_ATOMIC_CAPABILITIES_EXT, FLOAT_ATOMICS),
    U64(DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, FLOAT_ATOMICS), U32(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 0),
    U32(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 0), U32(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0),

    /* What it lacks: images, pipes, queues of its own, parts and built-in kernels. */
    U32(IMAGE_SUPPORT, CL_FALSE), U32(MAX_READ_IMAGE_ARGS, 0), U32(MAX_WRITE_IMAGE_ARGS, 0),
    U32(MAX_READ_WRITE_IMAGE_ARGS, 0), U64(IMAGE2D_MAX_WIDTH, 0), U64(IMAGE2D_MAX_HEIGHT, 0),
    U64(IMAGE3D_MAX_WIDTH, 0), U64(IMAGE3D_MAX_HEIGHT, 0), U64(IMAGE3D_MAX_DEPTH, 0),
    U64(IMAGE_MAX_BUFFER_SIZE, 0), U64(IMAGE_MAX_ARRAY_SIZE, 0), U32(IMAGE_PITCH_ALIGNMENT, 0),
    U32(IMAGE_BASE_ADDRESS_ALIGNMENT, 0), U32(MAX_SAMPLERS, 0),
    U32(PIPE_SUPPORT, CL_FALSE), U32(MAX_PIPE_ARGS, 0), U32(PIPE_MAX_ACTIVE_RESERVATIONS, 0),
    U32(PIPE_MAX_PACKET_SIZE, 0),
    U64(DEVICE_ENQUEUE_CAPABILITIES, 0), U64(QUEUE_ON_DEVICE_PROPERTIES, 0), U32(QUEUE_ON_DEVICE_MAX_SIZE, 0),
    U32(QUEUE_ON_DEVICE_PREFERRED_SIZE, 0), U32(MAX_ON_DEVICE_QUEUES, 0), U32(MAX_ON_DEVICE_EVENTS, 0),
    U64(PARENT_DEVICE, 0), U32(PARTITION_MAX_SUB_DEVICES, 0), U64(PARTITION_PROPERTIES, 0),
    U64(PARTITION_AFFINITY_DOMAIN, 0), EMPTY(PARTITION_TYPE),
    NO_TEXT(BUILT_IN_KERNELS), EMPTY(BUILT_IN_KERNELS_WITH_VERSION)};
/* clang-format on */

static const te_opencl_name api_extensions[] = {{"cl_intel_device_attribute_query", 1, 0, 0},
                                                {"cl_intel_unified_shared_memory", 1, 0, 0},
                                                {"cl_khr_create_command_queue", 1, 0, 0},
                                                {"cl_khr_icd", 1, 0, 0},
                                                {"cl_khr_il_program", 1, 0, 0},
                                                {0}};

static const te_opencl_name languages[] = {
    {"OpenCL C", 1, 0, 0}, {"OpenCL C", 1, 1, 0}, {"OpenCL C", 1, 2, 0}, {"OpenCL C", 3, 0, 0}, {0}};

static const te_opencl_name intermediate_languages[] = {{"SPIR-V", 1, 0, 0}, {"SPIR-V", 1, 1, 0},
                                                        {"SPIR-V", 1, 2, 0}, {"SPIR-V", 1, 3, 0},
                                                        {"SPIR-V", 1, 4, 0}, {0}};

/* `second` may be NULL. */
static cl_int answer_names(te_cl_reply reply, const te_opencl_name *first, const te_opencl_name *second,
                           bool versioned) {
  char *bytes = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&bytes, &size);
  if (!out) return CL_OUT_OF_HOST_MEMORY;
  const te_opencl_name *const lists[] = {first, second};
  for (size_t i = 0; i < 2; i++)
    for (const te_opencl_name *item = lists[i]; item && item->name; item++) {
      cl_name_version entry = {.version = CL_MAKE_VERSION(item->major, item->minor, item->patch)};
      snprintf(entry.name, sizeof entry.name, "%s", item->name);
      if (versioned)
        fwrite(&entry, sizeof entry, 1, out);
      else
        fprintf(out, "%s%s", item == first ? "" : " ", item->name);
    }
  const cl_int status =
      fclose(out) == 0 ? te_cl_answer(reply, bytes, size + !versioned) : CL_OUT_OF_HOST_MEMORY;
  free(bytes);
  return status;
}

cl_int te_cl_answer_extensions(te_cl_reply reply, bool versioned) {
  return answer_names(reply, te_opencl_extensions, api_extensions, versioned);
}

static cl_int answer_of_target(te_cl_reply reply, cl_device_info name) {
  const te_target *target = &te_targets[te_cl.device.settings.target];
  const te_xe_product *product = &target->xe->product;
  char title[96];
  switch (name) {
  case CL_DEVICE_NAME:
    snprintf(title, sizeof title, "tileemu (emulates Intel %s)", target->title);
    return te_cl_answer_text(reply, title);
  case CL_DEVICE_MAX_COMPUTE_UNITS:
    return TE_CL_ANSWER(reply, cl_uint,
                        product->slices * product->cores_per_slice * target->xe->vector_engines);
  case CL_DEVICE_MAX_CLOCK_FREQUENCY:
    return TE_CL_ANSWER(reply, cl_uint, product->megahertz);
  case CL_DEVICE_LOCAL_MEM_SIZE:
    return TE_CL_ANSWER(reply, cl_ulong, target->xe->local_bytes);
  case CL_DEVICE_IP_VERSION_INTEL:
    return TE_CL_ANSWER(reply, cl_version, product->ip_version);
  case CL_DEVICE_ID_INTEL:
    return TE_CL_ANSWER(reply, cl_uint, product->pci_id);
  case CL_DEVICE_NUM_SLICES_INTEL:
    return TE_CL_ANSWER(reply, cl_uint, product->slices);
  case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
    return TE_CL_ANSWER(reply, cl_uint, product->cores_per_slice);
  case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
    return TE_CL_ANSWER(reply, cl_uint, target->xe->vector_engines);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int te_clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size) {
  const te_cl_reply reply = {room, value, size};
  if (device != &te_cl_device) return CL_INVALID_DEVICE;
  for (size_t i = 0; i < TE_COUNT(facts); i++)
    if (facts[i].name == name) return te_cl_answer(reply, &facts[i].value, facts[i].bytes);
  switch (name) {
  case CL_DEVICE_PLATFORM:
    return TE_CL_ANSWER(reply, cl_platform_id, &te_cl_platform);
  case CL_DEVICE_VENDOR:
    return te_clGetPlatformInfo(NULL, CL_PLATFORM_VENDOR, room, value, size);
  case CL_DEVICE_VERSION:
    return te_clGetPlatformInfo(NULL, CL_PLATFORM_VERSION, room, value, size);
  case CL_DEVICE_PROFILE:
    return te_clGetPlatformInfo(NULL, CL_PLATFORM_PROFILE, room, value, size);
  case CL_DRIVER_VERSION: /* libraries compare it with those of Intel's driver */
    return te_cl_answer_text(reply, "25.18.33578");
  case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
    return te_cl_answer_text(reply, "v0000-01-01-00");
  case CL_DEVICE_OPENCL_C_VERSION:
    return te_cl_answer_text(reply, "OpenCL C 1.2 ");
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
    return answer_names(reply, languages, NULL, true);
  case CL_DEVICE_OPENCL_C_FEATURES:
    return answer_names(reply, te_opencl_features, NULL, true);
  case CL_DEVICE_IL_VERSION:
    return te_cl_answer_text(reply, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4");
  case CL_DEVICE_ILS_WITH_VERSION:
    return answer_names(reply, intermediate_languages, NULL, true);
  case CL_DEVICE_EXTENSIONS:
  case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    return te_cl_answer_extensions(reply, name != CL_DEVICE_EXTENSIONS);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES:
    return TE_CL_ANSWER(reply, size_t, TE_MAX_WORK_GROUP, TE_MAX_WORK_GROUP, TE_MAX_WORK_GROUP);
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
    return TE_CL_ANSWER(reply, size_t, TE_SUBGROUP_SIZE, TE_MAX_LANES);
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
    return TE_CL_ANSWER(reply, cl_bool, CL_TRUE, CL_TRUE, CL_TRUE, CL_TRUE, CL_TRUE, CL_TRUE);
  default:
    return answer_of_target(reply, name);
  }
}
