/* What kbundle calls and glibc 2.17 lacks. download.mk includes this before every file. */
#ifndef KB_OLD_GLIBC_H
#define KB_OLD_GLIBC_H

#include "reallocarray.h"

#include <sodium.h>
#include <sys/syscall.h>
#include <unistd.h>

#define explicit_bzero sodium_memzero
#define getentropy(out, size) (randombytes_buf(out, size), 0)
#define renameat2(...) ((int)syscall(__NR_renameat2, __VA_ARGS__))
#define RENAME_NOREPLACE 1
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37

#endif
