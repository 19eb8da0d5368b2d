#include "job/readiness.h"

#include "base/error.h"
#include "model/paths.h"
#include "toolchain/choice.h"
#include "toolchain/install.h"
#include "toolchain/needs.h"
#include "toolchain/toolchain.h"
#include "verify/bundle.h"

typedef struct {
	const kb_result *stored;
	kb_fileset files;
	kb_site place;
	kb_finding_fn each;
	void *context;
} survey;

static void tell_unknown(const survey *self, const char *item, const char *why)
{
	self->each(&(kb_finding){item, .found = "could not be checked", .advice = why, .state = KB_FINDING_UNKNOWN},
	           self->context);
}

/* `usual` unless the module is of a distribution whose version is known. */
static const char *advice_for(char out[KB_ADVICE_SIZE], const survey *self, const char *module, const char *usual)
{
	KB_EACH (package, self->stored->packages)
		if (kb_texts_have(&package->imported, module) && !kb_text_equal(package->version, "unknown"))
			return kb_install_package(out, package->name, package->version);
	return usual;
}

/* Those that are here share a line. `rc` is how the question went. */
static kb_status tell(const survey *self, kb_need kind, const kb_list *names, const kb_list *absent, kb_status rc,
                      kb_error *err)
{
	static const struct {
		const char *all, *one, *advice;
	} words[] = {[KB_NEED_PROGRAM] = {"programs", "program", KB_INSTALL_PROGRAM},
	             [KB_NEED_LIBRARY] = {"libraries", "library", KB_INSTALL_LIBRARY},
	             [KB_NEED_MODULE] = {"modules", "module", KB_INSTALL_MODULE}};
	char advice[KB_ADVICE_SIZE];
	kb_buf present = {0};

	if (rc == KB_ETOOL)
		tell_unknown(self, words[kind].all, err->message);
	if (rc != KB_OK)
		return rc == KB_ETOOL ? KB_OK : rc;
	for (size_t i = 0; i < names->count; i++)
		if (kb_list_has(absent, names->items[i]))
			self->each(&(kb_finding){words[kind].one, names->items[i], "none",
			                         kind == KB_NEED_MODULE
			                                 ? advice_for(advice, self, names->items[i], words[kind].advice)
			                                 : words[kind].advice,
			                         KB_FINDING_MISSING},
			           self->context);
		else
			kb_buf_printf(&present, "%s%s", present.len > 0 ? ", " : "", names->items[i]);
	if (present.len > 0)
		self->each(&(kb_finding){words[kind].all, present.data, present.data, NULL, KB_FINDING_OK},
		           self->context);
	kb_buf_dispose(&present);
	return KB_OK;
}

/* The driver's libraries come with the device, which has a finding of its own. */
static bool comes_from_elsewhere(const survey *self, const char *name, const char *file)
{
	bool found = kb_text_starts(name, "libcuda.so") || kb_text_starts(name, "libnvidia");

	KB_EACH (built, self->stored->code)
		found |= kb_text_equal(kb_path_name(built->path), file);
	for (size_t i = 0; i < self->files.count; i++)
		found |= kb_text_starts(self->files.files[i].path, KB_SOURCES) &&
		         kb_text_equal(kb_path_name(self->files.files[i].path), file);
	return found;
}

static kb_status check_libraries(const survey *self, kb_error *err)
{
	kb_list names = {0}, unloaded = {0}, absent = {0};
	kb_status rc;

	KB_EACH (library, self->stored->software.libraries)
		if (!comes_from_elsewhere(self, library->name, library->value))
			kb_list_add(&names, library->name);
	/* A program may have a search path of its own, which is not recorded. */
	if ((rc = kb_needs_find_absent(&unloaded, self->place, KB_NEED_LIBRARY, &names, err)) == KB_OK)
		rc = kb_needs_find_nowhere(&absent, self->place, &unloaded, err);
	kb_list_dispose(&unloaded);
	KB_EACH (name, self->stored->needs.libraries)
		if (!kb_list_has(&names, *name) && !comes_from_elsewhere(self, *name, *name))
			kb_list_add(&unloaded, *name);
	if (rc == KB_OK)
		rc = kb_needs_find_absent(&absent, self->place, KB_NEED_LIBRARY, &unloaded, err);
	kb_list_extend(&names, &unloaded);
	rc = tell(self, KB_NEED_LIBRARY, &names, &absent, rc, err);
	kb_list_dispose(&names);
	kb_list_dispose(&unloaded);
	kb_list_dispose(&absent);
	return rc;
}

static kb_status check_names(const survey *self, kb_need kind, const kb_list *names, kb_error *err)
{
	kb_list absent = {0};
	kb_status rc =
	        tell(self, kind, names, &absent, kb_needs_find_absent(&absent, self->place, kind, names, err), err);

	kb_list_dispose(&absent);
	return rc;
}

static kb_status check_programs(const survey *self, kb_error *err)
{
	kb_list names = {0}, told = {0};
	kb_status rc;

	kb_recipe_programs(&told, &self->stored->plan.recipe, false);
	KB_EACH (name, self->stored->needs.programs)
		if (!kb_list_has(&told, *name))
			kb_list_add(&names, *name);
	rc = check_names(self, KB_NEED_PROGRAM, &names, err);
	kb_list_dispose(&names);
	kb_list_dispose(&told);
	return rc;
}

static kb_status check_modules(const survey *self, kb_error *err)
{
	kb_list names = {0};
	kb_buf why = {0};
	kb_status rc;

	KB_EACH (package, self->stored->packages)
		kb_list_add_texts(&names, &package->imported);
	rc = check_names(self, KB_NEED_MODULE, &names, err);
	KB_EACH (name, self->stored->needs.unresolved)
		kb_buf_printf(&why, "%s%s", why.len > 0 ? ", " : "only a rerun can tell where its scripts find ",
		              *name);
	if (why.len > 0)
		tell_unknown(self, "modules", why.data);
	kb_buf_dispose(&why);
	kb_list_dispose(&names);
	return rc;
}

static kb_status check_all(const survey *self, kb_error *err)
{
	const kb_result *stored = self->stored;
	bool uses_pytorch = kb_recipe_can(&stored->plan.recipe, KB_USES_PYTORCH);

	if (self->place.sandbox->bwrap[0] == '\0') {
		tell_unknown(self, "needs", "its programs, libraries and modules are looked for only in the sandbox");
		return KB_OK;
	}
	KB_PASS(check_libraries(self, err));
	KB_PASS(check_programs(self, err));
	if (!uses_pytorch)
		KB_PASS(check_modules(self, err));
	if (stored->needs.version == 0)
		tell_unknown(
		        self, "needs",
		        stored->packages.items != NULL
		                ? "the bundle does not record what its code starts or loads; only a rerun can tell"
		                : "the bundle does not record what its code starts, loads or imports; only a rerun can tell");
	return KB_OK;
}

kb_status kb_readiness_check(const kb_bundle *bundle, const kb_sandbox *sandbox, kb_finding_fn each, void *context,
                             kb_error *err)
{
	/* Nothing vouches for the bundle, and other variables could make a shell run its text. */
	static const char *const search_paths[] = {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"};
	const kb_result *stored = &bundle->result;
	const char *python = stored->needs.python;
	kb_list environment = {0};
	survey self = {stored,
	               .place = {sandbox, "build", &environment,
	                         python != NULL && kb_python_is_interpreter(python) ? python : NULL},
	               .each = each, .context = context};
	kb_status rc;

	for (size_t i = 0; i < KB_COUNT(search_paths); i++) {
		const char *value = kb_pairs_find(&stored->plan.recipe.environment, search_paths[i]);

		if (value != NULL)
			kb_list_printf(&environment, "%s=%s", search_paths[i], value);
	}
	KB_TRY(kb_list_check(&environment, err));
	KB_TRY(kb_bundle_files(&self.files, bundle, err));
	rc = check_all(&self, err);
done:
	kb_fileset_dispose(&self.files);
	kb_list_dispose(&environment);
	return rc;
}

bool kb_bundle_same_needs(const kb_bundle *a, const kb_bundle *b)
{
	static const kb_field needed[] = {
	        KB_OBJECT(kb_result, needs, kb_needs_fields, "needs"),
	        KB_OBJECTS(kb_result, packages, kb_package_fields, "packages"),
	        KB_FIELD(kb_result, software.libraries, "libraries"),
	        {0},
	};

	return kb_bundle_same_build(a, b) && kb_fields_equal(&a->result, &b->result, needed);
}
