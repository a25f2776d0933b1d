# One non-recursive build. Each top folder lists its own files in a local.am.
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

parts_PROGRAMS =
lib_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = build.sh traces

# libcore is freestanding, and libhosted is the rest of libtileemu.
noinst_LTLIBRARIES = libcore.la libhosted.la
libcore_la_SOURCES =
libhosted_la_SOURCES =
libhosted_la_LIBADD = $(ZSTD_LIBS) $(JANSSON_LIBS)
INTERNAL_LIBS = libcommand.la libhosted.la libcore.la

include src/base/local.am
include src/num/local.am
include src/core/local.am
include src/x86/local.am
include src/observe/local.am
include src/results/local.am
include src/trace/local.am
include src/text/local.am
include src/report/local.am
include src/api/local.am
include src/debug/local.am
include src/selftest/local.am
include src/command/local.am
include src/exec/local.am
include src/kernel/local.am
include src/launch/local.am
include src/opencl/local.am
include src/view/local.am
include src/cli/local.am
include data/local.am
include tests/local.am
