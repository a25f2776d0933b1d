/* Makes the text of /proc/cpuinfo for the emulated CPU out of the host's. Lines about the machine, such as
 * the numbers of its cores, stay as they are. */
#include "exec/runtime/cpu/cpuinfo_text.h"
#include "exec/shared/text.h"

typedef struct span {
  const char *start;
  size_t size;
} span;

typedef struct writer {
  char *into;
  size_t room, used;
} writer;

static void put_span(writer *out, span text) {
  if (out->used < out->room)
    memcpy(out->into + out->used, text.start,
           text.size < out->room - out->used ? text.size : out->room - out->used);
  out->used += text.size;
}

static void put(writer *out, const char *text) {
  put_span(out, (span){text, strlen(text)});
}

static void put_number(writer *out, uint32_t number) {
  char digits[sizeof "4294967295"];
  te_put_digits(digits, number, 10);
  put(out, digits);
}

/* Takes from `rest` all before the separator, and the separator. */
static span take(span *rest, char separator) {
  const char *end = memchr(rest->start, separator, rest->size);
  const span taken = {rest->start, end ? (size_t)(end - rest->start) : rest->size};
  const size_t used = taken.size + (end != NULL);
  *rest = (span){rest->start + used, rest->size - used};
  return taken;
}

static bool equals(span text, const char *word) {
  return strlen(word) == text.size && memcmp(text.start, word, text.size) == 0;
}

static bool is_in_table(span word) {
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++)
    if (equals(word, te_cpuid_bits[flag].name)) return true;
  return false;
}

/* Linux makes these up, for the CPUs of any vendor. */
static bool is_linux_own(span word) {
  static const char *const words[] = {"constant_tsc", "rep_good", "nopl",
                                      "xtopology",    "cpuid",    "tsc_known_freq"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (equals(word, words[i])) return true;
  return false;
}

static void put_flags(writer *out, const te_cpuinfo *cpu, span host_flags) {
  const char *separator = "";
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++) {
    if (!cpu->shown[flag] || !*te_cpuid_bits[flag].name) continue;
    put(out, separator);
    put(out, te_cpuid_bits[flag].name);
    separator = " ";
  }
  while (host_flags.size) {
    const span word = take(&host_flags, ' ');
    if (!word.size || (cpu->is_target ? !is_linux_own(word) : is_in_table(word))) continue;
    put(out, " ");
    put_span(out, word);
  }
}

/* False if the key is no part of the identity. */
static bool put_identity(writer *out, const te_cpuinfo *cpu, span key) {
  const uint32_t version = cpu->version;
  if (equals(key, "vendor_id")) {
    put(out, cpu->vendor);
  } else if (equals(key, "cpu family")) {
    put_number(out, (version >> 8 & 0xF) + (version >> 20 & 0xFF));
  } else if (equals(key, "model")) {
    put_number(out, (version >> 12 & 0xF0) | (version >> 4 & 0xF));
  } else if (equals(key, "model name")) {
    put(out, cpu->brand);
  } else if (equals(key, "stepping")) {
    put_number(out, version & 0xF);
  } else if (equals(key, "microcode")) {
    put(out, "0x1"); /* as hypervisors have it */
  } else if (equals(key, "cache size")) {
    put_number(out, cpu->cache_kib);
    put(out, " KB");
  } else {
    return equals(key, "bugs") || equals(key, "power management");
  }
  return true;
}

/* A line is a key, tabs, a colon, and a value after a space. */
static void put_line(writer *out, const te_cpuinfo *cpu, span line) {
  span value = line, padded = take(&value, ':');
  const span head = padded, key = take(&padded, '\t');
  if (cpu->is_target && (equals(key, "TLB size") || equals(key, "vmx flags"))) return;
  const size_t start = out->used;
  put_span(out, head);
  put(out, ": ");
  if (equals(key, "flags")) {
    put_flags(out, cpu, value);
  } else if (equals(key, "cpuid level")) {
    put_number(out, cpu->highest_leaf);
  } else if (!cpu->is_target || !put_identity(out, cpu, key)) {
    out->used = start;
    put_span(out, line);
  }
  put(out, "\n");
}

size_t te_rewrite_cpuinfo(const te_cpuinfo *cpu, const char *host_text, size_t size, char *into,
                          size_t room) {
  writer out = {.room = room};
  out.into = into;
  for (span rest = {host_text, size}; rest.size;) put_line(&out, cpu, take(&rest, '\n'));
  return out.used;
}
