/* Compiling a bundle's sources again, and holding the result against its machine code. */
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "base/tree.h"
#include "compare/code.h"
#include "device/host.h"
#include "job/job.h"
#include "job/replay.h"
#include "model/result.h"
#include "sandbox/sandbox.h"
#include "spec/settings.h"
#include "toolchain/toolchain.h"
#include "verify/bundle.h"

#include <string.h>

/* What lets a compiler look at the machine that it runs on. nvcc's -arch=native is taken care of. */
static const struct {
	const char *text, *depends_on;
} native_flags[] = {
        {"march=native", "CPU"},         {"mtune=native", "CPU"},         {"mcpu=native", "CPU"},
        {"ARCHITECTURES native", "GPU"}, {"ARCHITECTURES=native", "GPU"},
};

typedef struct {
	const kb_job *job;
	bool same_cpu;
	kb_buf *reasons;
} search;

static void look_for_native(search *self, const char *where, const kb_buf *text)
{
	for (size_t i = 0; i < KB_COUNT(native_flags) && self->reasons->len == 0; i++)
		if (!(self->same_cpu && kb_text_equal(native_flags[i].depends_on, "CPU")) &&
		    memmem(kb_buf_text(text), text->len, native_flags[i].text, strlen(native_flags[i].text)) != NULL)
			kb_buf_printf(self->reasons, "the author's %s, because of %s in %s", native_flags[i].depends_on,
			              native_flags[i].text, where);
}

static kb_status search_source(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	search *self = context;
	kb_buf text = {0};

	if (S_ISREG(info->st_mode) && info->st_mtime == KB_SOURCE_DATE &&
	    kb_file_read_beneath(&text, self->job->sandbox.work, relative, KB_MIB, err) == KB_OK)
		look_for_native(self, relative, &text);
	kb_buf_dispose(&text);
	return KB_OK;
}

static void add_reason(kb_buf *reasons, const char *what, const char *needed, const char *here)
{
	kb_buf_printf(reasons, "%s%s %s (here %s)", reasons->len > 0 ? "; " : "", what, needed,
	              here[0] != '\0' ? here : "none");
}

/* What this machine lacks for the same bytes. Empty if the build must come out the same. */
static kb_status find_excuses(kb_buf *reasons, const kb_job *job, kb_error *err)
{
	const json_t *stored = job->stored, *here = json_object_get(job->result.meta, "toolchain");
	search self = {job, kb_json_is(stored, "software.cpu", kb_json_text(job->device.software, "cpu")), reasons};
	const char *key;
	json_t *needed;

	json_object_foreach (json_object_get(stored, "toolchain"), key, needed)
		if (!kb_json_equal(needed, json_object_get(here, key)))
			add_reason(reasons, kb_toolchain_label(key),
			           json_is_string(needed) ? json_string_value(needed) : "?", kb_json_text(here, key));
	if (json_object_get(stored, "software") != NULL &&
	    !kb_json_is(stored, "software.operatingSystem", kb_json_text(job->device.software, "operatingSystem")))
		add_reason(reasons, "the headers and libraries of", kb_json_text(stored, "software.operatingSystem"),
		           kb_json_text(job->device.software, "operatingSystem"));
	/* Another version of a library comes with other headers. The driver's are not built against. */
	json_object_foreach (kb_json_at(stored, "software.libraries"), key, needed) {
		const json_t *found = json_object_get(json_object_get(job->device.software, "libraries"), key);

		if (json_is_string(needed) && found != NULL && !json_equal(needed, found) &&
		    !kb_text_starts(key, "libcuda.so") && !kb_text_starts(key, "libnvidia"))
			add_reason(reasons, "the library", json_string_value(needed), json_string_value(found));
	}
	if (job->python != NULL && !kb_json_is(stored, "software.pytorch", kb_json_text(job->python, "pytorch")))
		add_reason(reasons, "PyTorch", kb_json_text(stored, "software.pytorch"),
		           kb_json_text(job->python, "pytorch"));
	if (job->options->no_sandbox || json_is_false(json_object_get(stored, "sandbox")))
		kb_buf_printf(reasons, "%sthe sandbox's fixed paths, which %s did not have",
		              reasons->len > 0 ? "; " : "",
		              job->options->no_sandbox ? "this build" : "the stored build");
	if (json_array_size(json_object_get(stored, "mounts")) > 0)
		kb_buf_printf(reasons, "%sthe same files in the folders of --mount", reasons->len > 0 ? "; " : "");
	look_for_native(&self, "its commands", &job->commands);
	return reasons->len > 0 ? KB_OK : kb_tree_walk(job->sandbox.work, "sources", search_source, &self, err);
}

static kb_status judge(size_t *files, const kb_job *job, kb_error *err)
{
	kb_buf difference = {0}, reasons = {0};
	kb_status rc = KB_OK;

	*files = json_array_size(json_object_get(job->stored, "code"));
	/* Running out of time says nothing of what would have been built. */
	if (kb_text_equal(job->status, "timeout"))
		return kb_fail(err, KB_ETOOL, "%s", job->failure.message);
	if (job->failure.status != KB_OK)
		kb_buf_puts(&difference, job->failure.message);
	else
		kb_code_compare(&difference, job->stored, job->result.meta);
	if (difference.len == 0)
		KB_TRY(kb_buf_check(&difference, err));
	else if ((rc = find_excuses(&reasons, job, err)) == KB_OK && reasons.len > 0)
		rc = kb_fail(err, KB_ETOOL, "%s; for the same build it needs %s", difference.data, reasons.data);
	else if (rc == KB_OK)
		rc = kb_fail(err, KB_ERUN, "%s, though the toolchain is the same", difference.data);
done:
	kb_buf_dispose(&difference);
	kb_buf_dispose(&reasons);
	return rc;
}

kb_status kb_rebuild(size_t *files, const kb_bundle *bundle, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_job job = {.options = &options, .stored = bundle->result.meta, .builds_only = true};
	json_t *settings = NULL;
	kb_status rc;

	*files = 0;
	KB_PASS(kb_bundle_check_single(bundle, err));
	KB_TRY(kb_replay_check_vouched(bundle, err));
	if (json_array_size(json_object_get(job.stored, "code")) == 0)
		KB_TRY(kb_fail(err, KB_EINPUT, "holds no machine code to compare with: %s",
		               !kb_result_is_measured(&bundle->result)
		                       ? "it was imported"
		                       : "nothing was built before the run; rerun checks it"));
	job.device.entry = json_deep_copy(kb_result_device(&bundle->result));
	job.device.software = kb_host_software();
	job.device.is_gpu = !bundle->info.on_cpu;
	KB_TRY(kb_settings_read(&settings, &options, err));
	KB_TRY(kb_replay_open(&job, bundle, settings, err));
	KB_TRY(kb_job_execute(&job, err));
	rc = judge(files, &job, err);
done:
	kb_job_dispose(&job);
	json_decref(settings);
	return kb_within(rc, err, "%s", bundle->path);
}
