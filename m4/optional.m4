# TE_OPTIONAL(flag, NAME, what it brings, Debian packages, test that sets te_found=yes)
# Adds --without-flag, HAVE_NAME for C and automake, and a line to the closing summary.
AC_DEFUN([TE_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])])
  te_found=no
  AS_IF([test "x$with_$1" != xno], [$5])
  AS_IF([test $te_found = yes], [
    AC_DEFINE([HAVE_$2], [1], [Build with $3.])
    te_line=yes], [
    AS_IF([test "x$with_$1" = xyes], [AC_MSG_ERROR([--with-$1 needs $4])])
    te_line="no (needs $4)"])
  AM_CONDITIONAL([HAVE_$2], [test $te_found = yes])
  te_summary="$te_summary
`printf '  %-24s %s' '$3' "$te_line"`"])

# TE_OPTIONAL_MODULES(flag, NAME, what it brings, Debian packages, pkg-config modules)
AC_DEFUN([TE_OPTIONAL_MODULES],
  [TE_OPTIONAL([$1], [$2], [$3], [$4], [PKG_CHECK_MODULES([$2], [$5], [te_found=yes], [:])])])
