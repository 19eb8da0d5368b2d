/* Compiling a bundle's sources again, and holding the result against its machine code. */
#include "base/options.h"
#include "base/tree.h"
#include "compare/code.h"
#include "compare/lock.h"
#include "device/host.h"
#include "job/replay.h"
#include "toolchain/install.h"
#include "toolchain/toolchain.h"
#include "verify/bundle.h"

/* What lets a compiler look at the machine that it runs on. nvcc's -arch=native is taken care of. */
static const struct {
	const char *text, *depends_on;
	bool is_for_setup; /* it counts only in a file that steers the build */
} native_flags[] = {
        {"march=native", "CPU", false},         {"mtune=native", "CPU", false},         {"mcpu=native", "CPU", false},
        {"ARCHITECTURES native", "GPU", false}, {"ARCHITECTURES=native", "GPU", false}, {"nvidia-smi", "GPU", true},
        {"get_device_properties", "GPU", true}, {"get_device_name", "GPU", true},
};

typedef struct {
	const char *work;
	bool same_cpu, is_gpu;
	kb_buf *reasons;
} search;

static void look_for_native(search *self, const char *where, const kb_buf *text)
{
	bool is_setup =
	        self->is_gpu && (kb_text_equal(kb_path_name(where), "setup.py") || kb_text_ends(where, "akefile") ||
	                         kb_text_ends(where, "CMakeLists.txt") || kb_text_ends(where, ".cmake"));

	for (size_t i = 0; i < KB_COUNT(native_flags) && self->reasons->len == 0; i++)
		if ((is_setup || !native_flags[i].is_for_setup) &&
		    !(self->same_cpu && kb_text_equal(native_flags[i].depends_on, "CPU")) &&
		    memmem(kb_buf_text(text), text->len, native_flags[i].text, strlen(native_flags[i].text)) != NULL)
			kb_buf_printf(self->reasons, "the author's %s, because of %s in %s", native_flags[i].depends_on,
			              native_flags[i].text, where);
}

static kb_status search_source(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	search *self = context;
	kb_buf text = {0};

	if (S_ISREG(info->st_mode) && info->st_mtime == KB_SOURCE_DATE &&
	    kb_file_read_beneath(&text, self->work, relative, KB_MIB, err) == KB_OK)
		look_for_native(self, relative, &text);
	kb_buf_dispose(&text);
	return KB_OK;
}

static void add_reason(kb_buf *reasons, const char *what, const char *needed, const char *here)
{
	if (strcmp(kb_text_or(needed, ""), kb_text_or(here, "")) != 0)
		kb_buf_printf(reasons, "%s%s %s (here %s)", reasons->len > 0 ? "; " : "", what, kb_text_or(needed, ""),
		              kb_text_or(here, "none"));
}

/* A package may bring headers, flags or a generator of code. */
static void compare_python(kb_buf *reasons, const kb_execution *run)
{
	const kb_result *stored = run->stored;
	const kb_python *python = &run->python.found;
	bool was_chosen = kb_pairs_find(&stored->toolchain, KB_PYTHON_BUILD) != NULL;

	if (python->executable == NULL)
		return;
	if (stored->software.pytorch != NULL || kb_recipe_can(&stored->plan.recipe, KB_USES_PYTORCH))
		add_reason(reasons, "PyTorch", stored->software.pytorch, python->pytorch);
	if (!was_chosen && kb_pairs_find(&run->result.toolchain, KB_PYTHON_BUILD) != NULL)
		add_reason(reasons, "the Python", "of the system", "that of --python");
	KB_EACH (package, stored->packages) {
		const char *found = kb_python_version_of(python, package->name);

		if (was_chosen && found != NULL && !kb_text_equal(package->name, "torch") &&
		    (package->imported.items != NULL || kb_text_equal(package->name, "setuptools")))
			add_reason(reasons, package->name, package->version, found);
	}
}

static void compare_locks(kb_buf *reasons, const kb_execution *run)
{
	const kb_lock conda = {.conda = run->stored->lock.conda};
	kb_arena arena = {0};
	kb_lock_differences all = kb_lock_compare(&conda, &run->result.lock, &arena);

	if (all.count > 0)
		add_reason(reasons, all.items[0].name, all.items[0].needed, all.items[0].found);
	if (all.count > 1)
		kb_buf_printf(reasons, " and %zu more of conda's packages", all.count - 1);
	kb_arena_dispose(&arena);
}

/* What this machine lacks for the same bytes. Empty if the build must come out the same. */
static kb_status find_excuses(kb_buf *reasons, const kb_execution *run, kb_error *err)
{
	const kb_result *stored = run->stored, *here = &run->result;
	search self = {run->space.sandbox.work, kb_text_equal(stored->software.cpu, here->software.cpu),
	               run->device.is_gpu, reasons};

	KB_EACH (tool, stored->toolchain)
		add_reason(reasons, kb_toolchain_label(tool->name), tool->value,
		           kb_pairs_find(&here->toolchain, tool->name));
	add_reason(reasons, "the headers and libraries of", stored->software.operating_system,
	           here->software.operating_system);
	/* Another version of a library comes with other headers. The driver's are not built against. */
	KB_EACH (library, stored->software.libraries) {
		const char *found = kb_pairs_find(&here->software.libraries, library->name);

		if (found != NULL && !kb_text_starts(library->name, "libcuda.so") &&
		    !kb_text_starts(library->name, "libnvidia"))
			add_reason(reasons, "the library", library->value, found);
	}
	compare_python(reasons, run);
	compare_locks(reasons, run);
	if (!here->sandbox.value || !stored->sandbox.value)
		kb_buf_printf(reasons, "%sthe sandbox's fixed paths, which %s did not have",
		              reasons->len > 0 ? "; " : "", here->sandbox.value ? "the stored build" : "this build");
	if (stored->mounts.count > 0)
		kb_buf_printf(reasons, "%sthe same files in the folders of --mount", reasons->len > 0 ? "; " : "");
	look_for_native(&self, "its commands", &run->space.commands);
	return reasons->len > 0 ? KB_OK : kb_tree_walk(self.work, "sources", search_source, &self, err);
}

/* A build should not depend on these, so they excuse nothing. */
static kb_status blame_sources(const char *difference, const kb_execution *run, kb_error *err)
{
	const kb_result *stored = run->stored, *here = &run->result;
	kb_buf others = {0};

	add_reason(&others, "the CPU", stored->software.cpu, here->software.cpu);
	add_reason(&others, "the kernel", stored->software.kernel, here->software.kernel);
	KB_EACH (program, stored->needs.programs)
		if (here->needs.version > 0 && !kb_texts_have(&here->needs.programs, *program))
			add_reason(&others, "the program", *program, NULL);
	kb_error_format(err, KB_ERUN, "%s, though the toolchain is the same%s%s", difference,
	                others.len > 0 ? "; its author had " : "", kb_buf_text(&others));
	kb_buf_dispose(&others);
	return KB_ERUN;
}

static bool is_same_list(const kb_texts *a, const kb_texts *b)
{
	bool same = a->count == b->count;

	KB_EACH (item, *a)
		same &= kb_texts_have(b, *item);
	return same;
}

static kb_status judge(size_t *files, const kb_execution *run, kb_error *err)
{
	kb_buf difference = {0}, reasons = {0};
	kb_status rc = KB_OK;

	*files = kb_code_count(&run->stored->code);
	/* Running out of time says nothing of what would have been built. */
	if (run->status == KB_RUN_TIMEOUT)
		return kb_fail(err, KB_ETOOL, "%s", run->result.failure);
	if (run->result.failure != NULL)
		kb_buf_puts(&difference, run->result.failure);
	else
		kb_code_compare(&difference, &run->stored->code, &run->result.code);
	if (difference.len == 0 && run->stored->architectures.items != NULL &&
	    !is_same_list(&run->stored->architectures, &run->result.architectures))
		return kb_fail(
		        err, KB_ERUN,
		        "the machine code is identical, but is not for the architectures that the bundle states");
	if (difference.len == 0)
		KB_TRY(kb_buf_check(&difference, err));
	else if ((rc = find_excuses(&reasons, run, err)) == KB_OK && reasons.len > 0)
		rc = kb_fail(err, KB_ETOOL, "%s; for the same build it needs %.600s%s", difference.data, reasons.data,
		             run->space.sandbox.env[0] == '\0' ? "; " KB_ENV_ADVICE : "");
	else if (rc == KB_OK)
		rc = blame_sources(difference.data, run, err);
done:
	kb_buf_dispose(&difference);
	kb_buf_dispose(&reasons);
	return rc;
}

kb_status kb_rebuild(size_t *files, const kb_bundle *bundle, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_job job = {.options = kb_job_options_of(&options), .run.builds_only = true};
	kb_target *device = &job.run.device;
	kb_settings settings = {0};
	kb_status rc;

	*files = 0;
	KB_PASS(kb_bundle_check_single(bundle, err));
	KB_TRY(kb_replay_check_vouched(bundle, err));
	if (!bundle->info.has_code)
		KB_TRY(kb_fail(
		        err, KB_EINPUT, "holds no machine code to compare with: %s",
		        bundle->result.origin == KB_IMPORTED ? "it was imported"
		        : bundle->info.cubins > 0
		                ? "Triton compiled its cubins for the calls of the run, which need the GPU; rerun compares them"
		                : "nothing was built before the run; rerun checks it"));
	device->entry = *kb_result_device(&bundle->result);
	device->software = kb_host_software(&device->arena);
	device->is_gpu = !bundle->info.on_cpu;
	KB_TRY(kb_settings_read(&settings, options.protocol, options.settings, err));
	KB_TRY(kb_replay_open(&job, bundle, &settings, err));
	KB_TRY(kb_job_execute(&job, err));
	rc = judge(files, &job.run, err);
done:
	kb_job_dispose(&job);
	kb_settings_dispose(&settings);
	return kb_within(rc, err, "%s", bundle->path);
}
