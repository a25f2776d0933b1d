/* careless FILE ITEMS KERNEL...: launches each kernel on a buffer of ITEMS zeros, prints what the calls
 * return, and exits with 0 whatever that is. The buffer is left unwritten if UNWRITTEN is set. */
#include "host.h"

int main(int argc, char **argv) {
  const size_t items = strtoul(argv[2], NULL, 10);
  open_device();
  cl_program program = from_file(argv[1]);
  cl_mem buffer = buffer_of(4 * items, NULL);
  if (!getenv("UNWRITTEN")) OK(clEnqueueFillBuffer(queue, buffer, "", 1, 0, 4 * items, 0, NULL, NULL));
  for (int i = 3; program && i < argc; i++) {
    cl_kernel kernel = kernel_of(program, argv[i]);
    cl_event event = NULL;
    pass(kernel, 0, buffer);
    const cl_int enqueued = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event);
    printf("%s: %d %d\n", argv[i], enqueued, clWaitForEvents(1, &event));
    fflush(stdout);
  }
  printf("first: %d\n", int_at(buffer, 0));
  return 0;
}
