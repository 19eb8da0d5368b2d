/*
 * usage: mutate BUNDLE MASK...
 * Open the bundle with each byte changed by each mask, and cut to each length. A change must fail or leave the id and
 * every file the same, and a truncation must fail.
 */
#include "archive/fileset.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/stream.h"
#include "verify/bundle.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHARES = 64 };

static kb_buf bytes;
static kb_bundle *original;
static char **masks;
static atomic_size_t changes, harmless, cuts;

static bool is_same(const kb_bundle *other)
{
	const kb_fileset *a = &original->files, *b = &other->files;
	bool same = a->count == b->count && strcmp(original->id, other->id) == 0;

	for (size_t i = 0; same && i < a->count; i++)
		same = strcmp(a->files[i].path, b->files[i].path) == 0 &&
		       strcmp(a->files[i].sha256, b->files[i].sha256) == 0;
	return same;
}

/* With no id or key, which would only make failing easier. */
static kb_status try_file(int fd, size_t at, bool may_pass, kb_error *err)
{
	kb_bundle *opened;
	char path[32];
	bool is_fine;

	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	if (kb_bundle_open(&opened, NULL, path, NULL, err) != KB_OK)
		return err->status == KB_ESYSTEM ? KB_ESYSTEM : KB_OK;
	is_fine = may_pass && is_same(opened);
	harmless++;
	kb_bundle_free(opened);
	return is_fine ? KB_OK
	               : kb_fail(err, KB_ECONTENTS, "%s at byte %zu passed", may_pass ? "a change" : "a cut", at);
}

static kb_status put(int fd, size_t at, long mask, kb_error *err)
{
	char byte = (char)(bytes.data[at] ^ mask);

	return pwrite(fd, &byte, 1, (off_t)at) == 1 ? KB_OK : kb_fail_errno(err, "pwrite");
}

static kb_status try_share(size_t share, void *context, kb_error *err)
{
	int fd = memfd_create("copy", 0);
	kb_status rc;

	(void)context;
	KB_TRY(kb_fd_write(fd, bytes.data, bytes.len, err));
	for (size_t at = share; at < bytes.len; at += SHARES) {
		for (char **mask = masks; *mask != NULL; mask++, changes++) {
			KB_TRY(put(fd, at, strtol(*mask, NULL, 0), err));
			KB_TRY(try_file(fd, at, true, err));
		}
		KB_TRY(put(fd, at, 0, err));
	}
	for (size_t cut = share + 1; cut <= bytes.len; cut += SHARES, cuts++)
		KB_TRY(ftruncate(fd, (off_t)(bytes.len - cut)) == 0 ? try_file(fd, bytes.len - cut, false, err)
		                                                    : kb_fail_errno(err, "ftruncate"));
done:
	close(fd);
	return rc;
}

int main(int argc, char **argv)
{
	kb_error err;

	if (argc < 3)
		return 2;
	masks = argv + 2;
	if (kb_file_read(&bytes, argv[1], KB_MIB, &err) != KB_OK ||
	    kb_bundle_open(&original, NULL, argv[1], NULL, &err) != KB_OK ||
	    kb_parallel(SHARES, try_share, NULL, &err) != KB_OK) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	printf("%zu changes, of which %zu were harmless, and %zu truncations\n", changes, harmless, cuts);
	return 0;
}
