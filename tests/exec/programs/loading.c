/* Loads the two builds of plugin.c, from the present directory. */
#include "cases.h"
#include <dlfcn.h>

static int32_t product_of(void *library) {
  CHECK(library);
  int32_t (*product)(void) = (int32_t(*)(void))dlsym(library, "plugin_product");
  CHECK(product);
  const int32_t result = product();
  CHECK(dlclose(library) == 0);
  return result;
}

/* Each is mapped where the other was. */
static void in_turns(void) {
  for (int i = 0; i < 3; i++) {
    CHECK(product_of(dlopen("./plugin1.so", RTLD_LAZY)) == 1);
    CHECK(product_of(dlopen("./plugin2.so", RTLD_NOW)) == 2);
  }
}

static void own_namespace(void) {
  CHECK(product_of(dlmopen(LM_ID_NEWLM, "./plugin2.so", RTLD_NOW)) == 2);
}

MAIN(CASE(in_turns), CASE(own_namespace))
