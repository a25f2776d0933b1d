/* Specialization constants, and modules that are cut short. */
#include "kernel/source/spirv.h"
#include "lib/harness.h"

#define OP(opcode, ...) (uint32_t)(1 + sizeof((uint32_t[]){__VA_ARGS__}) / 4) << 16 | (opcode), __VA_ARGS__

/* SpecId 10 is a Boolean, 11 a short that two constants share, and 12 a double. */
#define MODULE(boolean_opcode, word, low, high)                                                              \
  {                                                                                                          \
    0x07230203, 0x10000, 0, 12, 0, OP(14, 2, 2), OP(15, 6, 8, 'k'), OP(71, 4, 1, 10), OP(71, 5, 1, 11),      \
        OP(71, 6, 1, 11), OP(71, 7, 1, 12), OP(20, 1), OP(21, 2, 16, 0), OP(22, 3, 64),                      \
        OP(boolean_opcode, 1, 4), OP(50, 2, 5, word), OP(50, 2, 6, word), OP(50, 3, 7, low, high),           \
        OP(54, 9, 8, 0, 10), 1 << 16 | 56                                                                    \
  }

static uint32_t words[] = MODULE(48, 5, 6, 7);
static const te_blob module = {(char *)words, sizeof words};
static te_error error;

START_TEST(constants_have_sizes) {
  static const uint32_t sizes[] = {1, 2, 8};
  uint32_t size = 0;
  for (uint32_t i = 0; i < 3; i++) {
    ck_assert(te_spirv_spec_constant_size(&module, 10 + i, &size));
    ck_assert_uint_eq(size, sizes[i]);
  }
  ck_assert(!te_spirv_spec_constant_size(&module, 4, &size));
}
END_TEST

START_TEST(values_become_the_defaults) {
  const te_spec_constant values[] = {
      {11, 2, 1}, {10, 1, 0x100}, {12, 8, 0x1111111122222222}, {11, 2, 0xABCDEF}};
  static const uint32_t expected[] = MODULE(49, 0xCDEF, 0x22222222, 0x11111111);
  te_blob copy;
  ck_assert(te_spirv_specialize("m", &module, values, 4, &copy, &error));
  ck_assert_uint_eq(copy.size, sizeof expected);
  ck_assert_mem_eq(copy.bytes, expected, sizeof expected);
  free(copy.bytes);
  ck_assert(!te_spirv_specialize("m", &module, &(te_spec_constant){11, 4, 0}, 1, &copy, &error));
  ck_assert_str_eq(error.message, "m: specialization constant 11 has 2 bytes, not 4");
  ck_assert(!te_spirv_specialize("m", &module, &(te_spec_constant){13, 4, 0}, 1, &copy, &error));
}
END_TEST

/* What ends with its memory model is a module with nothing in it. */
START_TEST(no_part_of_a_module_passes_for_it) {
  for (size_t size = 0; size <= module.size; size++)
    ck_assert_int_eq(te_spirv_check("m", &(te_blob){module.bytes, size}, &error),
                     size == module.size || size == 8 * 4);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, constants_have_sizes);
  tcase_add_test(tests, values_become_the_defaults);
  tcase_add_test(tests, no_part_of_a_module_passes_for_it);
}
