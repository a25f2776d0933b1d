# One non-recursive build. Each part lists its own files in a local.am.
ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src $(ZSTD_CFLAGS) $(JANSSON_CFLAGS)
# Contraction into FMAs would change results.
AM_CFLAGS = -std=c11 -ffp-contract=off -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes \
  -Wmissing-prototypes -Wvla -Wformat=2 $(WERROR)

# Private programs and libraries: see te_find_part.
partsdir = $(libdir)/tileemu

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = tileemu.pc
pkginclude_HEADERS = include/tileemu/types.h

bin_PROGRAMS =
parts_PROGRAMS =
parts_LTLIBRARIES =
dist_parts_DATA =
lib_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
TESTS =
BENCHMARKS =
EXTRA_DIST = build.sh traces

# libcore is freestanding; libhosted is the rest of the library; libcommand is shared by the programs.
noinst_LTLIBRARIES = libcore.la libhosted.la libcommand.la
libcore_la_SOURCES =
libhosted_la_SOURCES =
libhosted_la_LIBADD = $(ZSTD_LIBS) $(JANSSON_LIBS)
libcommand_la_SOURCES =
INTERNAL_LIBS = libcommand.la libhosted.la libcore.la

include src/local.am
include src/api/local.am
include src/xe.am
include src/check.am
include src/debug/local.am
include src/selftest/local.am
include src/exec/local.am
include src/exec/check/local.am
include src/exec/gdb/local.am
include src/exec/avx512/local.am
include src/launch/local.am
include src/view/local.am
include data/local.am
include tests/local.am
include tests/amx.am
include tests/fuzz/local.am
