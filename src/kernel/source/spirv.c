/* Finds Khronos's translator, llvm-spirv, and runs it. It is a child process because damage can crash it. */
#include "kernel/source/spirv.h"
#include <limits.h>
#include <llvm/Config/llvm-config.h>
#include <unistd.h>

/* In a folder of PATH. DPC++ keeps its own beside icpx, out of the way. */
static const char *const names[] = {"llvm-spirv", "compiler/llvm-spirv"};

enum { OLDEST_VERSION = 14, NEWEST_VERSION = LLVM_VERSION_MAJOR + 4 };

/* Some damage makes the translator loop. These are far slower than it is on a sound module. */
enum { LEAST_SECONDS = 10, BYTES_PER_SECOND = 16 << 10 };

static bool add_if_runnable(te_words *found, const char *folder, size_t length, const char *name,
                            uint32_t version) {
  char path[PATH_MAX];
  const int used = snprintf(path, sizeof path, "%.*s/%s%s%.0u", length ? (int)length : 1,
                            length ? folder : ".", name, version ? "-" : "", version);
  return used >= (int)sizeof path || access(path, X_OK) != 0 || te_words_add(found, "", path);
}

/* False when out of memory. */
static bool list_translators(te_words *found) {
  const char *folder = getenv("PATH");
  if (!folder) folder = "/usr/local/bin:/usr/bin";
  for (bool listed = true; listed;) {
    const size_t length = strcspn(folder, ":");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
      listed &= add_if_runnable(found, folder, length, names[i], 0);
    for (uint32_t version = OLDEST_VERSION; version <= NEWEST_VERSION; version++)
      listed &= add_if_runnable(found, folder, length, names[0], version);
    if (!folder[length]) return listed;
    folder += length + 1;
  }
  return false;
}

bool te_spirv_available(void) {
  te_words found = {0};
  const bool available = list_translators(&found) && found.count > 0;
  te_words_free(&found);
  return available;
}

/* The release of LLVM that it was built on. 0 if it does not say. */
static unsigned long version_of(const char *translator, FILE *log) {
  static const char label[] = "LLVM version ";
  const unsigned long in_name = strtoul(strrchr(translator, '-') + 1, NULL, 10);
  te_blob output;
  te_error ignored;
  if (in_name ||
      !te_run_tool((const char *[]){translator, "--version", NULL}, NULL, log, "", &output, &ignored))
    return in_name;
  const char *text = strstr(output.bytes, label);
  const unsigned long version = text ? strtoul(text + strlen(label), NULL, 10) : 0;
  free(output.bytes);
  return version;
}

/* A newer translator knows more extensions, but LLVM may not read the bitcode of a later release. */
static unsigned long merit(unsigned long version) {
  return version <= LLVM_VERSION_MAJOR ? version : 1;
}

static const char *best_of(const te_words *translators, FILE *log) {
  const char *best = translators->items[0];
  unsigned long best_merit = 0;
  for (size_t i = 0; translators->count > 1 && i < translators->count; i++) {
    const unsigned long candidate = merit(version_of(translators->items[i], log));
    if (candidate <= best_merit) continue;
    best = translators->items[i];
    best_merit = candidate;
  }
  return best;
}

/* Left to itself, DPC++'s translator turns cooperative matrices into intrinsics that only its own LLVM has.
 * Other translators refuse the option. */
static const char *option_for_matrices(const char *translator, const te_blob *module, FILE *log) {
  static const char extension[] = "SPV_KHR_cooperative_matrix", option[] = "--spirv-force-cooperative-matrix";
  te_blob help;
  te_error ignored;
  if (!memmem(module->bytes, module->size, extension, sizeof extension) ||
      !te_run_tool((const char *[]){translator, "--help-hidden", NULL}, NULL, log, "", &help, &ignored))
    return NULL;
  const bool has_option = strstr(help.bytes, option);
  free(help.bytes);
  return has_option ? option : NULL;
}

static bool translate(const char *path, const te_blob *module, FILE *log, te_blob *ir, te_error *error) {
  te_words found = {0};
  bool translated = list_translators(&found) || TE_FAIL(error, "%s: out of memory", path);
  if (translated && found.count == 0)
    translated = TE_FAIL(error,
                         "%s: SPIR-V needs Khronos's translator, and PATH has no llvm-spirv: install it "
                         "(Debian 13: llvm-spirv-19), or put the folder of DPC++'s icpx on PATH",
                         path);
  if (translated) {
    const char *translator = best_of(&found, log);
    const char *const arguments[] = {translator,
                                     "-r",
                                     "--spirv-target-env=CL2.0",
                                     "-o",
                                     "-",
                                     "/dev/stdin",
                                     option_for_matrices(translator, module, log),
                                     NULL};
    const uint32_t seconds = LEAST_SECONDS + (uint32_t)(module->size / BYTES_PER_SECOND);
    translated = te_run_tool_within(seconds, arguments, module, log, path, ir, error);
    if (!translated) {
      const size_t used = strlen(error->message);
      snprintf(error->message + used, sizeof error->message - used,
               "; the module is damaged, or has an extension that is newer than %s", translator);
    }
  }
  te_words_free(&found);
  return translated;
}

bool te_translate_spirv(const char *path, const te_blob *module, const te_spec_constant *constants,
                        uint32_t count, FILE *log, te_blob *ir, te_error *error) {
  te_blob copy = {0};
  const bool translated = te_spirv_check(path, module, error) &&
                          te_spirv_specialize(path, module, constants, count, &copy, error) &&
                          translate(path, &copy, log, ir, error);
  free(copy.bytes);
  return translated;
}
