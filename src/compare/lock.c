#include "compare/lock.h"

#include "base/index.h"
#include "base/text.h"

static void note(kb_lock_differences *out, kb_lock_difference one, const char *digest, const char *other,
                 kb_arena *arena)
{
	if (kb_text_equal(one.needed, one.found) && (digest == NULL || kb_text_equal(digest, other)))
		return;
	if (kb_text_equal(one.needed, one.found))
		one.found = kb_arena_printf(arena, "%s with other files", one.found);
	KB_PUSH(arena, out, one);
}

static const char *version_of(const kb_conda_package *package, kb_arena *arena)
{
	kb_conda_name parts = kb_conda_name_of(package->file, arena);

	return kb_arena_printf(arena, "%s %s", parts.version, parts.build);
}

static void index_names(kb_index *conda, kb_index *python, const kb_lock *lock, kb_arena *arena)
{
	kb_error ignored;

	for (size_t i = 0; i < lock->conda.count; i++)
		arena->failed |= kb_index_set(conda, kb_conda_name_of(lock->conda.items[i].file, arena).name, i,
		                              &ignored) != KB_OK;
	for (size_t i = 0; i < lock->python.count; i++)
		arena->failed |= kb_index_set(python, lock->python.items[i].name, i, &ignored) != KB_OK;
}

kb_lock_differences kb_lock_compare(const kb_lock *wanted, const kb_lock *found, kb_arena *arena)
{
	kb_index conda = {0}, python = {0};
	kb_lock_differences all = {0};

	index_names(&conda, &python, found, arena);
	KB_EACH (one, wanted->conda) {
		const char *name = kb_conda_name_of(one->file, arena).name;
		const kb_conda_package *here =
		        kb_index_has(&conda, name) ? &found->conda.items[kb_index_get(&conda, name)] : NULL;

		note(&all,
		     (kb_lock_difference){name, version_of(one, arena),
		                          here != NULL ? version_of(here, arena) : "none"},
		     one->sha256, here != NULL ? here->sha256 : NULL, arena);
	}
	KB_EACH (one, wanted->python) {
		const kb_python_package *here = kb_index_has(&python, one->name)
		                                        ? &found->python.items[kb_index_get(&python, one->name)]
		                                        : NULL;

		note(&all, (kb_lock_difference){one->name, one->version, here != NULL ? here->version : "none"},
		     one->files, here != NULL ? here->files : NULL, arena);
	}
	kb_index_dispose(&conda);
	kb_index_dispose(&python);
	return all;
}

kb_lock kb_lock_narrow(const kb_lock *found, const kb_lock *wanted, kb_arena *arena)
{
	kb_index conda = {0}, python = {0};
	kb_lock narrowed = {0};

	index_names(&conda, &python, wanted, arena);
	KB_EACH (one, found->conda) {
		const char *name = kb_conda_name_of(one->file, arena).name;
		kb_conda_package kept = *one;

		if (!kb_index_has(&conda, name))
			continue;
		if (!kb_text_equal(kept.channel, wanted->conda.items[kb_index_get(&conda, name)].channel))
			kept.channel = "unknown";
		KB_PUSH(arena, &narrowed.conda, kept);
	}
	KB_EACH (one, found->python)
		if (kb_index_has(&python, one->name))
			KB_PUSH(arena, &narrowed.python, *one);
	kb_index_dispose(&conda);
	kb_index_dispose(&python);
	return narrowed;
}
