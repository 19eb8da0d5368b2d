/* What takes the place of threads, Linux and libgit2 when the verifier is built as a library of its own. */
#include "base/error.h"
#include "base/platform.h"
#include "proof/clones.h"

#include <unistd.h>

size_t kb_core_count(void)
{
	return 1;
}

kb_status kb_parallel(size_t count, kb_piece_fn work, void *context, kb_error *err)
{
	for (size_t i = 0; i < count; i++)
		KB_PASS(work(i, context, err));
	return KB_OK;
}

void kb_write_behind(int fd, off_t start, off_t len)
{
	(void)fd, (void)start, (void)len;
}

int kb_rename_new(const char *from, const char *to)
{
	return link(from, to) == 0 ? unlink(from) : -1;
}

kb_status kb_references_supply(const kb_pins *pins, const kb_texts *executable, const char *const *clones,
                               const char *folder, kb_error *err)
{
	(void)executable, (void)clones, (void)folder;
	KB_EACH (pin, *pins)
		if (pin->references.count > 0)
			return kb_fail(err, KB_ETOOL,
			               "this verifier cannot read git clones; use kbundle verify --repo");
	return KB_OK;
}
