AC_PREREQ([2.69])
AC_INIT([kbundle], [0.1.0])
AC_CONFIG_SRCDIR([src/kbundle.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-pax -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

dnl zlib, liblzma and libzstd come with libarchive; src/archive/decompress.h says why they are called directly.
verifier_modules="libarchive jansson >= 2.13 libsodium libcrypto libutf8proc zlib liblzma libzstd"
AC_SUBST([KB_MODULES], ["$verifier_modules libgit2 >= 1.1 libpcre2-8"])
PKG_CHECK_MODULES([VERIFIER], [$verifier_modules])
PKG_CHECK_MODULES([DEPS], [$KB_MODULES])
AC_SEARCH_LIBS([dlopen], [dl])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile src/kbundle.pc])
AC_OUTPUT
