/* What this machine has, beside what a bundle needs. */
#include "base/buf.h"
#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "compare/comparability.h"
#include "device/target.h"
#include "job/build.h"
#include "model/recipe.h"
#include "runner/python.h"
#include "sandbox/sandbox.h"
#include "toolchain/install.h"
#include "toolchain/toolchain.h"
#include "verify/bundle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

typedef struct {
	const json_t *meta; /* NULL without a bundle */
	const kb_options *options;
	kb_finding_fn each;
	void *context;
	kb_sandbox sandbox;
	kb_target device;
} doctor;

static void tell(const doctor *self, kb_finding finding)
{
	const char **parts[] = {&finding.item, &finding.needed, &finding.found, &finding.advice};
	char safe[KB_COUNT(parts)][1024];

	if (finding.state == KB_FINDING_OK && self->meta != NULL && finding.found != NULL)
		finding.advice = NULL;
	for (size_t i = 0; i < KB_COUNT(parts); i++)
		*parts[i] = kb_escape(safe[i], sizeof safe[i], *parts[i] != NULL ? *parts[i] : "");
	self->each(&finding, self->context);
}

/* Without bubblewrap the compilers are still asked for their versions, which runs none of a bundle's code. */
static kb_status check_sandbox(doctor *self, kb_error *err)
{
	kb_status rc = kb_sandbox_open(&self->sandbox, &(kb_options){0}, false, NULL, err);

	if (rc == KB_OK)
		tell(self, (kb_finding){"sandbox", self->meta != NULL ? "bubblewrap" : NULL, "bubblewrap starts", NULL,
		                        KB_FINDING_OK});
	if (rc != KB_ETOOL)
		return rc;
	tell(self, (kb_finding){"sandbox", self->meta != NULL ? "bubblewrap" : NULL, "none", err->message,
	                        KB_FINDING_MISSING});
	kb_sandbox_dispose(&self->sandbox);
	self->sandbox = (kb_sandbox){0};
	return kb_sandbox_open(&self->sandbox, &(kb_options){.no_sandbox = true}, false, NULL, err);
}

static void check_driver(const doctor *self)
{
	const json_t *here = self->device.software;
	const char *runtime = kb_json_text_or(self->meta, "software.cudaRuntime", "software.cudaToolkit");
	long major = strtol(runtime, NULL, 10);
	char needed[64] = "", found[256];

	if (major > 0)
		snprintf(needed, sizeof needed, "one for CUDA %ld", major);
	snprintf(found, sizeof found, "%s%sfor CUDA %s", kb_json_text(here, "driver"),
	         kb_json_is(here, "driver", "") ? "" : ", ", kb_json_text(here, "cudaDriver"));
	if (strtol(kb_json_text(here, "cudaDriver"), NULL, 10) >= major)
		tell(self, (kb_finding){"driver", needed, found, NULL, KB_FINDING_OK});
	else
		tell(self, (kb_finding){"driver", needed, found, "upgrade the driver, or build with an older toolkit",
		                        KB_FINDING_DIFFERS});
}

static kb_status check_device(doctor *self, kb_error *err)
{
	const json_t *stored = json_array_get(json_object_get(self->meta, "devices"), 0);
	kb_finding finding = {"device", kb_json_text(stored, "name"), NULL, NULL, KB_FINDING_OK};
	char found[640];

	KB_PASS(kb_target_choose(&self->device, self->options->device, !kb_json_is(stored, "kind", "cpu"), stored,
	                         err));
	snprintf(found, sizeof found, "%s%s%s%s", self->device.is_gpu ? "" : "the CPU ",
	         kb_json_text(self->device.entry, "name"), self->device.problem[0] != '\0' ? "; " : "",
	         self->device.problem);
	finding.found = found;
	if (stored != NULL && !kb_devices_match(stored, self->device.entry)) {
		finding.state = KB_FINDING_NO_MATCH;
		finding.advice =
		        "rerun gives no verdict here, though it runs with --any-hardware; rebuild needs no GPU";
	}
	tell(self, finding);
	if (self->device.is_gpu)
		check_driver(self);
	return KB_OK;
}

static void check_tool(const doctor *self, const char *key, const char *needed, const char *found)
{
	/* A spec's own build is not known to use every tool that its author had. */
	bool essential = json_object_get(json_object_get(self->meta, "recipe"), "native") != NULL ||
	                 self->meta == NULL ||
	                 (kb_text_equal(key, "nvcc") && kb_recipe_has_build(json_object_get(self->meta, "recipe")) &&
	                  kb_json_is(json_array_get(json_object_get(self->meta, "devices"), 0), "kind", "cuda"));
	kb_finding finding = {kb_toolchain_label(key), needed, found[0] != '\0' ? found : "none", NULL, KB_FINDING_OK};
	char advice[KB_ADVICE_SIZE];

	if (found[0] == '\0' || (needed[0] != '\0' && !kb_text_equal(needed, found))) {
		finding.state = found[0] == '\0' && essential ? KB_FINDING_MISSING : KB_FINDING_DIFFERS;
		finding.advice = kb_install_tool(advice, key, needed);
	}
	tell(self, finding);
}

static kb_status check_tools(doctor *self, kb_error *err)
{
	static const char *const usual[] = {"cc", "c++", "nvcc"};
	kb_list programs = {0}, missing = {0};
	char advice[KB_ADVICE_SIZE];
	json_t *here = NULL, *needed;
	const char *key;
	kb_status rc;

	kb_recipe_programs(&programs, json_object_get(self->meta, "recipe"), false);
	KB_TRY(kb_toolchain_probe(&here, &missing, &self->sandbox, &programs, err));
	for (size_t i = 0; self->meta == NULL && i < KB_COUNT(usual); i++)
		check_tool(self, usual[i], "", kb_json_text(here, usual[i]));
	/* An imported bundle has no toolchain, but torch.compile needs one. */
	if (json_object_get(self->meta, "toolchain") == NULL && kb_json_at(self->meta, "recipe.torch.compile") != NULL)
		check_tool(self, "c++", "", kb_json_text(here, "c++"));
	json_object_foreach (json_object_get(self->meta, "toolchain"), key, needed) {
		bool is_detail = !kb_text_equal(kb_toolchain_label(key), key);

		if (json_is_string(needed) && (!is_detail || (json_object_get(here, key) != NULL &&
		                                              !json_equal(needed, json_object_get(here, key)))))
			check_tool(self, key, json_string_value(needed), kb_json_text(here, key));
	}
	for (size_t i = 0; i < programs.count; i++) {
		bool lacks = kb_list_has(&missing, programs.items[i]);

		if (json_object_get(json_object_get(self->meta, "toolchain"), programs.items[i]) == NULL || lacks)
			tell(self, (kb_finding){"program", programs.items[i], lacks ? "none" : "yes",
			                        kb_install_tool(advice, programs.items[i], ""),
			                        lacks ? KB_FINDING_MISSING : KB_FINDING_OK});
	}
done:
	json_decref(here);
	kb_list_dispose(&programs);
	kb_list_dispose(&missing);
	return rc;
}

static void check_package(const doctor *self, const char *name, const char *needed, const char *found)
{
	kb_finding_state state = found[0] == '\0'                                    ? KB_FINDING_MISSING
	                         : needed[0] == '\0' || kb_text_equal(needed, found) ? KB_FINDING_OK
	                                                                             : KB_FINDING_DIFFERS;
	char advice[KB_ADVICE_SIZE];

	tell(self, (kb_finding){name, needed, found[0] != '\0' ? found : "none",
	                        state != KB_FINDING_OK ? kb_install_package(advice, name, needed) : NULL, state});
}

static kb_status check_python(const doctor *self, kb_error *err)
{
	json_t *python = NULL, *package;
	kb_status rc = kb_python_locate(&python, self->options, NULL, err);
	char key[200];
	size_t i;

	if (rc == KB_ETOOL && python == NULL)
		tell(self, (kb_finding){"python", self->meta != NULL ? "3.9 or later" : NULL, "none", err->message,
		                        KB_FINDING_MISSING});
	check_package(self, "torch", kb_json_text(self->meta, "software.pytorch"), kb_json_text(python, "pytorch"));
	json_array_foreach (json_object_get(python, "pytorch") != NULL ? json_object_get(self->meta, "packages") : NULL,
	                    i, package) {
		const char *version;

		if (json_object_get(package, "imported") == NULL || kb_json_is(package, "name", "torch"))
			continue;
		kb_text_slug(key, sizeof key, kb_json_text(package, "name"), "");
		version = json_string_value(json_object_get(json_object_get(python, "versions"), key));
		check_package(self, kb_json_text(package, "name"), kb_json_text(package, "version"),
		              version != NULL ? version : "");
	}
	json_decref(python);
	return rc == KB_ETOOL ? KB_OK : rc;
}

/* What only the user can supply, and what cannot be looked for. */
static void list_other_needs(const doctor *self)
{
	const json_t *mounts = json_object_get(self->meta, "mounts");
	kb_buf libraries = {0};
	const char *name;
	json_t *entry;
	size_t i;

	json_object_foreach (kb_json_at(self->meta, "software.libraries"), name, entry)
		kb_buf_printf(&libraries, "%s%s", libraries.len > 0 ? ", " : "",
		              json_is_string(entry) ? json_string_value(entry) : name);
	if (libraries.len > 0)
		tell(self, (kb_finding){.item = "libraries", .needed = libraries.data});
	kb_buf_dispose(&libraries);
	if (kb_json_at(self->meta, "software.image") != NULL)
		tell(self, (kb_finding){.item = "image",
		                        .needed = kb_json_text(self->meta, "software.image"),
		                        .advice = "the author ran in this container image"});
	for (i = 0; i < json_array_size(mounts); i++)
		tell(self, (kb_finding){.item = "folder",
		                        .needed = kb_json_item(mounts, i),
		                        .advice = "the author granted it; grant yours with --mount"});
	json_array_foreach (json_object_get(self->meta, "pins"), i, entry)
		if (json_object_get(entry, "references") != NULL)
			tell(self, (kb_finding){.item = "clone",
			                        .needed = kb_json_text_or(entry, "url", "commit"),
			                        .advice = "clone it, and give it with --repo"});
}

static void tell_duration(const doctor *self, const kb_bundle *bundle)
{
	double build = kb_json_number(self->meta, "seconds.build"), run = kb_json_number(self->meta, "seconds.run");
	const kb_figures *figures = &bundle->info.figures;
	double launches = figures->launches > 0 ? 1 : fmax(kb_json_number(self->meta, "protocol.launches"), 1);
	double samples = ceil(launches * (double)figures->samples * figures->mean_ns / 1e9);
	char text[256];

	if (json_is_true(json_object_get(self->meta, "builtOnly")))
		kb_format(text, sizeof text, "rebuild about %.0f s, as on the author's machine", build);
	else if (!isnan(build + run))
		kb_format(text, sizeof text, "rebuild about %.0f s and rerun about %.0f s, as on the author's machine",
		          build, build + run);
	else if (!isnan(samples))
		kb_format(text, sizeof text, "about %.0f s of samples on that device, besides start-up and compiling",
		          samples);
	else
		snprintf(text, sizeof text, "unknown");
	tell(self, (kb_finding){.item = "duration", .needed = text});
}

static void tell_space(const doctor *self)
{
	struct statvfs disk;
	char text[64];

	if (statvfs(self->sandbox.scratch, &disk) != 0)
		return;
	kb_format(text, sizeof text, "%.0f GiB free under TMPDIR",
	          floor((double)disk.f_bavail * (double)disk.f_frsize / (1 << 30)));
	tell(self, (kb_finding){.item = "scratch space", .found = text});
}

kb_status kb_doctor(const kb_bundle *bundle, const kb_options *given, kb_finding_fn each, void *context, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	doctor self = {.meta = bundle != NULL ? bundle->result.meta : NULL,
	               .options = &options,
	               .each = each,
	               .context = context};
	kb_status rc;

	if (bundle != NULL)
		KB_PASS(kb_bundle_check_single(bundle, err));
	KB_TRY(check_device(&self, err));
	if (bundle != NULL && json_object_get(self.meta, "recipe") == NULL) {
		tell(&self, (kb_finding){"sources", "sources and a recipe", "none in the bundle",
		                         "it can be verified and cited, but not run", KB_FINDING_MISSING});
		goto done;
	}
	KB_TRY(check_sandbox(&self, err));
	KB_TRY(check_tools(&self, err));
	if (bundle == NULL || kb_json_at(self.meta, "recipe.torch") != NULL)
		KB_TRY(check_python(&self, err));
	list_other_needs(&self);
	if (bundle != NULL)
		tell_duration(&self, bundle);
	else
		tell_space(&self);
done:
	kb_sandbox_dispose(&self.sandbox);
	kb_target_dispose(&self.device);
	return rc;
}
