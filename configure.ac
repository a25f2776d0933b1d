AC_PREREQ([2.69])
AC_INIT([tileemu], [0.1.0])
AC_CONFIG_SRCDIR([src/core/ops.def])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AM_PROG_AS
: "${AR_FLAGS=cr}"
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AC_C_BIGENDIAN([AC_MSG_ERROR([tileemu needs a little-endian host])])
AC_CHECK_TYPE([__int128], [], [AC_MSG_ERROR([tileemu needs a 64-bit host])])
AC_SEARCH_LIBS([fma], [m])
AC_SEARCH_LIBS([dlopen], [dl])

AM_CONDITIONAL([LINUX], [case $host in *-linux*) true ;; *) false ;; esac])
AM_CONDITIONAL([X86_64_LINUX], [case $host in x86_64-*-linux*) true ;; *) false ;; esac])

AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])
AC_ARG_ENABLE([fuzzing], [AS_HELP_STRING([--enable-fuzzing], [build the libFuzzer targets; needs CC=clang])])
AM_CONDITIONAL([FUZZING], [test "x$enable_fuzzing" = xyes])

AC_CACHE_CHECK([for linker version scripts], [te_cv_version_script], [
  te_saved_ldflags=$LDFLAGS
  echo 'V { local: *; };' >conftest.map
  LDFLAGS="$LDFLAGS -Wl,--version-script=conftest.map"
  AC_LINK_IFELSE([AC_LANG_PROGRAM], [te_cv_version_script=yes], [te_cv_version_script=no])
  LDFLAGS=$te_saved_ldflags])
AM_CONDITIONAL([HAVE_VERSION_SCRIPT], [test "$te_cv_version_script" = yes])

PKG_CHECK_MODULES([ZSTD], [libzstd], [], [AC_MSG_ERROR([zstd is needed (Debian: libzstd-dev)])])
PKG_CHECK_MODULES([JANSSON], [jansson], [], [AC_MSG_ERROR([Jansson is needed (Debian: libjansson-dev)])])

TE_OPTIONAL_MODULES([check], [CHECK], [unit tests], [check], [check])
TE_OPTIONAL_MODULES([mpfr], [MPFR], [tests against MPFR], [libmpfr-dev], [mpfr])
TE_OPTIONAL([simde], [SIMDE], [tests against SIMDe], [libsimde-dev],
  [AC_CHECK_HEADER([simde/hedley.h], [te_found=yes])])
TE_OPTIONAL_MODULES([libedit], [EDIT], [line editing in debug], [libedit-dev], [libedit])
TE_OPTIONAL_MODULES([libdw], [DW], [source lines in exec], [libdw-dev], [libdw])
TE_OPTIONAL_MODULES([sdl], [SDL], [view], [libsdl2-dev libsdl2-ttf-dev libpng-dev], [sdl2 SDL2_ttf libpng])

TE_OPTIONAL([zydis], [ZYDIS], [exec and scan], [libzydis-dev, on x86-64 Linux], [
  AS_CASE([$host], [x86_64-*-linux-gnu*], [
    AC_CHECK_HEADER([Zydis/Zydis.h], [AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [te_found=yes])])])])
AC_SUBST([ZYDIS_LIBS], [-lZydis])

AC_ARG_VAR([LLVM_CONFIG], [the llvm-config of LLVM 19 to 22])
TE_OPTIONAL([llvm], [LLVM], [launch], [llvm-22-dev clang-22, or those of 19 to 21], [
  AS_IF([test "$cross_compiling" != yes], [
    AC_CHECK_PROGS([LLVM_CONFIG], [llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config])])
  te_llvm_version=`test -n "$LLVM_CONFIG" && "$LLVM_CONFIG" --version`
  AS_CASE([$te_llvm_version], [19.* | 2[[012]].*], [
    LLVM_BINDIR=`"$LLVM_CONFIG" --bindir`
    LLVM_LIBDIR=`"$LLVM_CONFIG" --libdir`
    te_llvm_include=`"$LLVM_CONFIG" --includedir`
    LLVM_CFLAGS="-isystem $te_llvm_include"
    LLVM_LIBS="-L$LLVM_LIBDIR `"$LLVM_CONFIG" --libs`"
    test -f "$te_llvm_include/llvm-c/Core.h" && te_found=yes])])
TE_OPTIONAL([opencl], [OPENCL], [the OpenCL driver], [opencl-c-headers and LLVM, on Linux], [
  AS_IF([test -z "$HAVE_LLVM_TRUE$LINUX_TRUE"], [
    AC_CHECK_DECL([CL_DEVICE_IP_VERSION_INTEL], [te_found=yes], [], [
      #define CL_TARGET_OPENCL_VERSION 300
      #include <CL/cl_icd.h>])])])
TE_OPTIONAL([mlir], [MLIR], [MLIR in launch], [llvm-22-dev clang-22 mlir-22-tools],
  [AS_CASE([$te_llvm_version], [22.*], [te_found=yes])])
AC_SUBST([LLVM_BINDIR])
AC_SUBST([LLVM_LIBDIR])
AC_SUBST([LLVM_CFLAGS])
AC_SUBST([LLVM_LIBS])

AC_CONFIG_FILES([Makefile tileemu.pc])
AC_OUTPUT
AS_ECHO(["
tileemu $PACKAGE_VERSION for $host, to be installed in $prefix$te_summary
"])
