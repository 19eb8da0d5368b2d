#include "runner/absent.h"

#include "base/error.h"
#include "model/paths.h"
#include "toolchain/install.h"

#include <stdio.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-"
#define NO_METADATA "No package metadata was found for "
#define NO_FILE "No such file or directory"

enum { NOT_FOUND_STATUS = 127, NAME_SIZE = 256, QUESTIONS_MAX = 20 };

/* How the shells, env, make, the loader and Python say that something is absent. */
static const struct complaint {
	const char *words;
	kb_need kind;
	bool name_follows;
	bool is_vague; /* it is said of data files too */
} complaints[] = {
        {"ModuleNotFoundError: No module named '", KB_NEED_MODULE, true, false},
        {": No module named ", KB_NEED_MODULE, true, true},
        {": cannot open shared object file", KB_NEED_LIBRARY, false, false},
        {": command not found", KB_NEED_PROGRAM, false, false},
        {": not found", KB_NEED_PROGRAM, false, false},
        {": bad interpreter", KB_NEED_PROGRAM, false, false},
        {": " NO_FILE, KB_NEED_PROGRAM, false, true},
        {"': " NO_FILE, KB_NEED_PROGRAM, false, true},
        {"\xe2\x80\x99: " NO_FILE, KB_NEED_PROGRAM, false, true},
        {NO_FILE ": '", KB_NEED_PROGRAM, true, true},
};

typedef struct {
	const kb_failure *failure;
	const char *log, *last_line;
	kb_buf *out;
	size_t questions; /* each starts a sandbox, and a log may be full of complaints */
} inquiry;

static bool is_name_character(char c)
{
	return c != '\0' && strchr(NAME_CHARACTERS, c) != NULL;
}

static void copy_name_before(char out[NAME_SIZE], const char *text, const char *end)
{
	const char *start = end;

	while (start > text && is_name_character(start[-1]))
		start--;
	snprintf(out, NAME_SIZE, "%.*s", (int)(end - start), start);
}

static const kb_package *package_of(const kb_result *stored, const char *module)
{
	KB_EACH (package, stored->packages)
		if (kb_texts_have(&package->imported, module))
			return package;
	return NULL;
}

static bool was_recorded(const kb_result *stored, kb_need kind, const char *name)
{
	if (kind == KB_NEED_MODULE)
		return package_of(stored, name) != NULL || kb_texts_have(&stored->needs.unresolved, name);
	if (kind == KB_NEED_PROGRAM)
		return kb_texts_have(&stored->needs.programs, name);
	return kb_texts_have(&stored->needs.libraries, name) ||
	       kb_pairs_find(&stored->software.libraries, name) != NULL;
}

/*
 * A record misses the names that are put together at run time, and an older bundle has none. Then the complaint must be
 * what ended the step, which the author's run would not have survived either.
 */
static bool is_fatal(const inquiry *self, const struct complaint *complaint, const char *at)
{
	const kb_failure *failure = self->failure;

	if (failure->ending->code == NOT_FOUND_STATUS)
		return true;
	if (complaint->is_vague || failure->is_build)
		return !complaint->is_vague;
	return complaint->kind != KB_NEED_PROGRAM && at >= self->last_line &&
	       strstr(self->log, "Traceback (most recent") != NULL;
}

static void advise(kb_buf *out, const kb_result *stored, kb_need kind, const char *name)
{
	const kb_package *package = package_of(stored, name);
	char advice[KB_ADVICE_SIZE];

	if (kind == KB_NEED_PROGRAM)
		kb_buf_printf(out, "the program %s is not in the sandbox; %s", name, kb_install_tool(advice, name, ""));
	else if (kind == KB_NEED_LIBRARY)
		kb_buf_printf(out, "the library %s is not in the sandbox; " KB_INSTALL_LIBRARY, name);
	else if (package == NULL || kb_text_equal(package->version, "unknown"))
		kb_buf_printf(out, "Python has no module %s in the sandbox; " KB_INSTALL_MODULE, name);
	else
		kb_buf_printf(out, "Python has no module %s in the sandbox; the bundle used %s %s; " KB_INSTALL_MODULE,
		              name, package->name, package->version);
}

static bool may_ask(inquiry *self)
{
	return self->out->len == 0 && self->questions++ < QUESTIONS_MAX;
}

static kb_status unless_unanswered(kb_status rc)
{
	return rc == KB_ETOOL ? KB_OK : rc;
}

/* PyTorch's harness asks for modules itself. */
static bool is_harness(const inquiry *self)
{
	return kb_recipe_can(&self->failure->here->plan.recipe, KB_USES_PYTORCH) && !self->failure->is_build;
}

static kb_status ask_if_absent(inquiry *self, kb_need kind, const char *name, kb_error *err)
{
	const kb_result *here = self->failure->here;
	kb_list names = {0}, absent = {0};
	kb_status rc;

	/* A relative path is the bundle's own, and a program may find a library by its own path. */
	if (name[0] == '\0' || (name[0] != '/' && strchr(name, '/') != NULL) || kb_path_within(name, KB_SANDBOX_ROOT) ||
	    (kind == KB_NEED_LIBRARY && kb_pairs_find(&here->software.libraries, name) != NULL) ||
	    (kind == KB_NEED_MODULE && (strchr(name, '.') != NULL || is_harness(self))) || !may_ask(self))
		return KB_OK;
	kb_list_add(&names, name);
	rc = kb_needs_find_absent(&absent, self->failure->place, kind, &names, err);
	if (kb_list_has(&absent, name))
		advise(self->out, self->failure->stored, kind, name);
	kb_list_dispose(&names);
	kb_list_dispose(&absent);
	return unless_unanswered(rc);
}

static kb_status follow_complaint(inquiry *self, const struct complaint *complaint, kb_error *err)
{
	size_t len = strlen(complaint->words);
	char name[NAME_SIZE];

	for (const char *at = self->log; (at = strstr(at, complaint->words)) != NULL; at += len) {
		if (complaint->name_follows)
			snprintf(name, sizeof name, "%.*s", (int)strspn(at + len, NAME_CHARACTERS), at + len);
		else
			copy_name_before(name, self->log, at);
		if (was_recorded(self->failure->stored, complaint->kind, name) || is_fatal(self, complaint, at))
			KB_PASS(ask_if_absent(self, complaint->kind, name, err));
	}
	return KB_OK;
}

static kb_status ask_if_it_starts(inquiry *self, const char *program, kb_error *err)
{
	kb_list obstacles = {0};
	kb_status rc = may_ask(self) ? kb_needs_find_obstacles(&obstacles, self->failure->place, program, err) : KB_OK;

	if (obstacles.count > 0)
		kb_buf_printf(self->out, "%s is not in the sandbox, so %s cannot start; %s", obstacles.items[0],
		              kb_path_name(program),
		              strstr(obstacles.items[0], "the library ") != NULL ? KB_INSTALL_LIBRARY
		                                                                 : KB_INSTALL_PROGRAM);
	kb_list_dispose(&obstacles);
	return unless_unanswered(rc);
}

/* The loader names a program that a script started. */
static kb_status follow_loader(inquiry *self, kb_error *err)
{
	const char *at = strstr(self->log, ": error while loading shared libraries");
	char name[NAME_SIZE];

	if (at == NULL)
		return KB_OK;
	copy_name_before(name, self->log, at);
	return ask_if_it_starts(self, name, err);
}

static bool has_word(const char *text, const char *word)
{
	size_t len = strlen(word);

	for (const char *at = text; len > 0 && (at = strstr(at, word)) != NULL; at++)
		if ((at == text || !is_name_character(at[-1])) &&
		    (!is_name_character(at[len]) || (at[len] == '.' && !is_name_character(at[len + 1]))))
			return true;
	return false;
}

static kb_status ask_if_named(inquiry *self, kb_need kind, const kb_texts *names, kb_error *err)
{
	KB_EACH (name, *names)
		if (has_word(self->last_line, *name))
			KB_PASS(ask_if_absent(self, kind, *name, err));
	return KB_OK;
}

/* A script may catch the error, and end with words of its own such as "please install numpy". */
static kb_status follow_last_words(inquiry *self, kb_error *err)
{
	static const char *const pleas[] = {"install", "import",    "need",      "requir",
	                                    "missing", "not found", "no module", "load"};
	const kb_result *stored = self->failure->stored;
	bool pleads = false;

	for (size_t i = 0; i < KB_COUNT(pleas); i++)
		pleads |= strcasestr(self->last_line, pleas[i]) != NULL;
	if (!pleads)
		return KB_OK;
	KB_EACH (package, stored->packages)
		KB_PASS(ask_if_named(self, KB_NEED_MODULE, &package->imported, err));
	KB_PASS(ask_if_named(self, KB_NEED_LIBRARY, &stored->needs.libraries, err));
	return ask_if_named(self, KB_NEED_PROGRAM, &stored->needs.programs, err);
}

/* Whether `text` starts with a distribution's name, in any of its spellings. */
static bool is_named(const char *text, const char *name)
{
	char word[NAME_SIZE], slugs[2][NAME_SIZE];

	snprintf(word, sizeof word, "%.*s", (int)strspn(text, NAME_CHARACTERS), text);
	return kb_text_equal(kb_text_slug(slugs[0], NAME_SIZE, word, ""), kb_text_slug(slugs[1], NAME_SIZE, name, ""));
}

/* pytest tells of failures on standard output, and a missing plug-in or metadata gives no error of an import. */
static kb_status follow_packages(inquiry *self, kb_error *err)
{
	const char *texts[] = {self->log, kb_buf_text(&self->failure->ending->out)};
	char absence[NAME_SIZE];

	for (size_t i = 0; i < KB_COUNT(texts); i++) {
		const char *metadata = strstr(texts[i], NO_METADATA);
		bool lacks_plugin = strstr(texts[i], "unrecognized arguments: --benchmark") != NULL ||
		                    strstr(texts[i], "fixture 'benchmark' not found") != NULL;

		KB_EACH (package, self->failure->stored->packages)
			KB_EACH (module, package->imported) {
				snprintf(absence, sizeof absence, "No module named '%s'", *module);
				if (strstr(texts[i], absence) != NULL ||
				    (lacks_plugin && kb_text_equal(*module, "pytest_benchmark")) ||
				    (metadata != NULL && is_named(metadata + strlen(NO_METADATA), package->name)))
					KB_PASS(ask_if_absent(self, KB_NEED_MODULE, *module, err));
			}
	}
	return KB_OK;
}

/* A package may be here and yet lack what it needs itself. Then importing it alone fails with the same words. */
static kb_status try_imports(inquiry *self, kb_error *err)
{
	const kb_result *stored = self->failure->stored;
	kb_list modules = {0}, errors = {0};
	kb_status rc;

	if (strstr(self->log, "Traceback (most recent") == NULL ||
	    kb_recipe_can(&stored->plan.recipe, KB_USES_PYTORCH) || !may_ask(self))
		return KB_OK;
	KB_EACH (package, stored->packages)
		kb_list_add_texts(&modules, &package->imported);
	rc = kb_needs_try_imports(&errors, self->failure->place, &modules, err);
	for (size_t i = 0; i < errors.count && self->out->len == 0; i++) {
		char *error = errors.items[i];
		const char *module = strsep(&error, " ");
		char absence[NAME_SIZE];

		snprintf(absence, sizeof absence, "No module named '%s'", module);
		if (!kb_text_is_empty(error) && strstr(error, absence) == NULL &&
		    strstr(self->last_line, error) != NULL)
			kb_buf_printf(self->out, "Python cannot import %s in the sandbox; repair its installation",
			              module);
	}
	kb_list_dispose(&modules);
	kb_list_dispose(&errors);
	return unless_unanswered(rc);
}

/* Only a folder's last name is recorded, and a reviewer's may have another. So this needs that fewer were granted. */
static void look_for_mounts(inquiry *self)
{
	const kb_result *stored = self->failure->stored, *here = self->failure->here;
	char part[NAME_SIZE];

	KB_EACH (mount, stored->mounts) {
		snprintf(part, sizeof part, "/%s/", *mount);
		if (self->out->len == 0 && here->mounts.count < stored->mounts.count &&
		    !kb_texts_have(&here->mounts, *mount) && strstr(self->last_line, part) != NULL &&
		    strstr(self->last_line, KB_SANDBOX_ROOT "/") == NULL && strstr(self->last_line, NO_FILE) != NULL)
			kb_buf_printf(self->out, "its author granted a folder called %s; grant yours with --mount",
			              *mount);
	}
}

/* A script that hides both its errors and its exit status leaves only the record to go by. */
static kb_status follow_silence(inquiry *self, kb_error *err)
{
	const kb_result *stored = self->failure->stored;

	if (self->log[0] != '\0' || !kb_exit_is_success(self->failure->ending))
		return KB_OK;
	KB_EACH (package, stored->packages)
		KB_EACH (module, package->imported)
			KB_PASS(ask_if_absent(self, KB_NEED_MODULE, *module, err));
	KB_EACH (library, stored->needs.libraries)
		KB_PASS(ask_if_absent(self, KB_NEED_LIBRARY, *library, err));
	KB_EACH (program, stored->needs.programs)
		KB_PASS(ask_if_absent(self, KB_NEED_PROGRAM, *program, err));
	return KB_OK;
}

/* What make says after a command has failed does not count. */
static const char *last_line_of(const kb_buf *log)
{
	const char *text = kb_buf_text(log), *at = text + strlen(text);

	do {
		while (at > text && at[-1] == '\n')
			at--;
		while (at > text && at[-1] != '\n')
			at--;
	} while (at > text && (kb_text_starts(at, "make: *** [") || kb_text_starts(at, "make[")));
	return at;
}

kb_status kb_absent_explain(kb_buf *out, const kb_failure *failure, kb_error *err)
{
	inquiry self = {failure, kb_buf_text(&failure->ending->log), last_line_of(&failure->ending->log), out, 0};

	if (failure->program != NULL)
		KB_PASS(ask_if_it_starts(&self, failure->program, err));
	KB_PASS(follow_loader(&self, err));
	KB_PASS(try_imports(&self, err));
	for (size_t i = 0; i < KB_COUNT(complaints); i++)
		KB_PASS(follow_complaint(&self, &complaints[i], err));
	KB_PASS(follow_packages(&self, err));
	KB_PASS(follow_last_words(&self, err));
	KB_PASS(follow_silence(&self, err));
	if (!failure->is_build)
		look_for_mounts(&self);
	return KB_OK;
}
