/* What this machine has, beside what a bundle needs. */
#include "base/error.h"
#include "base/options.h"
#include "compare/comparability.h"
#include "compare/lock.h"
#include "device/target.h"
#include "job/readiness.h"
#include "sandbox/sandbox.h"
#include "toolchain/install.h"
#include "toolchain/lock.h"
#include "toolchain/python.h"
#include "toolchain/toolchain.h"
#include "toolchain/venv.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

typedef struct {
	bool has_bundle;
	const kb_result *stored; /* empty without a bundle */
	kb_finding_fn each;
	void *context;
	kb_sandbox sandbox;
	kb_target device;
	kb_python python;
	kb_venv venv;
	bool lacks_tools; /* a compiler or a package is missing, or is another version */
	kb_arena arena;
} doctor;

static void tell(const doctor *self, kb_finding finding)
{
	const char **texts[] = {&finding.item, &finding.needed, &finding.found, &finding.advice};
	char safe[KB_COUNT(texts)][1024];

	if (finding.state == KB_FINDING_OK && self->has_bundle && finding.found != NULL)
		finding.advice = NULL;
	for (size_t i = 0; i < KB_COUNT(texts); i++)
		*texts[i] = kb_escape(safe[i], sizeof safe[i], *texts[i] != NULL ? *texts[i] : "");
	self->each(&finding, self->context);
}

static void relay(const kb_finding *finding, void *self)
{
	tell(self, *finding);
}

/* Without bubblewrap the compilers are still asked for their versions, which runs none of a bundle's code. */
static kb_status check_sandbox(doctor *self, const char *env, kb_error *err)
{
	kb_sandbox_options options = {.env = env, .has_first_layout = kb_toolchain_has_first_layout(self->stored)};
	kb_status rc = kb_sandbox_open(&self->sandbox, options, err);

	if (rc == KB_OK)
		tell(self, (kb_finding){"sandbox", self->has_bundle ? "bubblewrap" : NULL, "bubblewrap starts", NULL,
		                        KB_FINDING_OK});
	if (rc != KB_ETOOL)
		return rc;
	tell(self,
	     (kb_finding){"sandbox", self->has_bundle ? "bubblewrap" : NULL, "none", err->message, KB_FINDING_MISSING});
	kb_sandbox_dispose(&self->sandbox);
	self->sandbox = (kb_sandbox){0};
	options.is_off = true;
	return kb_sandbox_open(&self->sandbox, options, err);
}

static void check_driver(doctor *self)
{
	const kb_software *here = &self->device.software, *used = &self->stored->software;
	long major = strtol(kb_text_or(used->cuda_runtime, kb_text_or(used->cuda_toolkit, "")), NULL, 10);
	bool is_enough = strtol(here->cuda_driver, NULL, 10) >= major;

	tell(self, (kb_finding){"driver", major > 0 ? kb_arena_printf(&self->arena, "one for CUDA %ld", major) : "",
	                        kb_arena_printf(&self->arena, "%s%sfor CUDA %s", kb_text_or(here->driver, ""),
	                                        here->driver != NULL ? ", " : "", here->cuda_driver),
	                        is_enough ? NULL : "upgrade the driver, or build with an older toolkit",
	                        is_enough ? KB_FINDING_OK : KB_FINDING_DIFFERS});
}

static kb_status check_device(doctor *self, const char *request, kb_error *err)
{
	const kb_device *stored = self->stored->devices.items;
	kb_finding finding = {"device", stored != NULL ? stored->name : NULL, NULL, NULL, KB_FINDING_OK};
	kb_target *here = &self->device;

	KB_PASS(kb_target_choose(here, request, stored == NULL || !kb_device_is_cpu(stored), stored, err));
	finding.found = kb_arena_printf(&self->arena, "%s%s%s%s", here->is_gpu ? "" : "the CPU ", here->entry.name,
	                                here->problem[0] != '\0' ? "; " : "", here->problem);
	if (stored != NULL && !kb_devices_match(stored, &here->entry)) {
		finding.state = KB_FINDING_NO_MATCH;
		finding.advice =
		        "rerun gives no verdict here, though it runs with --any-hardware; rebuild needs no GPU";
	}
	tell(self, finding);
	if (here->is_gpu)
		check_driver(self);
	return KB_OK;
}

static void check_tool(doctor *self, const char *key, const char *needed, const kb_pairs *here)
{
	const kb_recipe *recipe = &self->stored->plan.recipe;
	const char *found = kb_pairs_find(here, key);
	/* A spec's own build is not known to use every tool that its author had. */
	bool essential =
	        !self->has_bundle || kb_recipe_can(recipe, KB_COMPILES) ||
	        (kb_text_equal(key, "nvcc") && !kb_result_on_cpu(self->stored) &&
	         (kb_recipe_has_build_command(recipe) || (recipe->packages.count > 0 && self->stored->code.count > 0)));
	kb_finding finding = {kb_toolchain_label(key), needed, kb_text_or(found, "none"), NULL, KB_FINDING_OK};
	char advice[KB_ADVICE_SIZE];

	if (found == NULL || (needed[0] != '\0' && strcmp(needed, found) != 0)) {
		finding.state = found == NULL && essential ? KB_FINDING_MISSING : KB_FINDING_DIFFERS;
		finding.advice = kb_install_tool(advice, key, needed);
		self->lacks_tools = true;
	}
	tell(self, finding);
}

static kb_status check_tools(doctor *self, kb_error *err)
{
	static const char *const usual[] = {"cc", "c++", "nvcc"};
	const kb_result *stored = self->stored;
	kb_list programs = {0}, missing = {0};
	char advice[KB_ADVICE_SIZE];
	kb_pairs here = {0};
	kb_status rc;

	kb_recipe_programs(&programs, &stored->plan.recipe, false);
	KB_TRY(kb_toolchain_probe(&here, &missing, &self->sandbox, &programs, &self->arena, err));
	kb_pairs_set(&here, &self->arena, KB_PYTHON_BUILD, self->venv.build);
	for (size_t i = 0; !self->has_bundle && i < KB_COUNT(usual); i++)
		check_tool(self, usual[i], "", &here);
	/* An imported bundle has no toolchain, but torch.compile needs one. */
	if (stored->toolchain.items == NULL && kb_recipe_traits(&stored->plan.recipe).compiles_when_run)
		check_tool(self, "c++", "", &here);
	KB_EACH (tool, stored->toolchain) {
		const char *found = kb_pairs_find(&here, tool->name);
		bool is_detail = !kb_text_equal(kb_toolchain_label(tool->name), tool->name);

		if (!is_detail || (found != NULL && !kb_text_equal(tool->value, found)))
			check_tool(self, tool->name, tool->value, &here);
	}
	for (size_t i = 0; i < programs.count; i++) {
		bool lacks = kb_list_has(&missing, programs.items[i]);

		if (kb_pairs_find(&stored->toolchain, programs.items[i]) == NULL || lacks)
			tell(self, (kb_finding){"program", programs.items[i], lacks ? "none" : "yes",
			                        kb_install_tool(advice, programs.items[i], ""),
			                        lacks ? KB_FINDING_MISSING : KB_FINDING_OK});
	}
done:
	kb_list_dispose(&programs);
	kb_list_dispose(&missing);
	return rc;
}

static void check_package(doctor *self, const char *name, const char *needed, const char *found)
{
	kb_finding_state state = found[0] == '\0'                                    ? KB_FINDING_MISSING
	                         : needed[0] == '\0' || kb_text_equal(needed, found) ? KB_FINDING_OK
	                                                                             : KB_FINDING_DIFFERS;
	char advice[KB_ADVICE_SIZE];

	self->lacks_tools |= state != KB_FINDING_OK;
	tell(self, (kb_finding){name, needed, found[0] != '\0' ? found : "none",
	                        state != KB_FINDING_OK ? kb_install_package(advice, name, needed) : NULL, state});
}

static bool uses_harness(const doctor *self)
{
	return !self->has_bundle || kb_recipe_can(&self->stored->plan.recipe, KB_USES_PYTORCH);
}

/* As a rerun would, so that the questions that follow are put to the same sandbox. */
static kb_status open_python(doctor *self, const char *given, kb_error *err)
{
	const kb_result *stored = self->stored;
	const kb_recipe *recipe = &stored->plan.recipe;
	bool is_used = uses_harness(self) || stored->software.python != NULL || recipe->packages.count > 0;
	kb_list environment = {0};
	kb_python_choice choice;
	kb_status rc;

	if (!is_used && (given == NULL || (kb_recipe_can(recipe, KB_HAS_HARNESS) && !kb_recipe_has_build(recipe))))
		return KB_OK;
	kb_python_choose(&choice, given, NULL);
	rc = kb_python_find(&self->python, &choice, &self->sandbox, &self->arena, err);
	self->venv = (kb_venv){recipe, stored, .is_incidental = !is_used && stored->needs.python == NULL};
	if (rc == KB_OK && self->has_bundle &&
	    (!uses_harness(self) || kb_pairs_find(&stored->toolchain, KB_PYTHON_BUILD) != NULL))
		rc = kb_venv_open(&self->venv, &self->sandbox, &environment, &self->python, &self->arena, err);
	kb_list_dispose(&environment);
	if (rc != KB_ETOOL)
		return rc;
	self->sandbox.python[0] = '\0';
	self->python = (kb_python){0};
	/* A rerun then tries the system's. */
	if (!uses_harness(self) && recipe->packages.count == 0 && choice.is_default)
		return KB_OK;
	tell(self, (kb_finding){"python", self->has_bundle ? "3.9 or later" : NULL, "none", err->message,
	                        KB_FINDING_MISSING});
	return KB_OK;
}

/* Whether a command's modules are there at all is asked in the sandbox, where the spec may add to the import path. */
static void check_python(doctor *self)
{
	const kb_software *used = &self->stored->software;
	const kb_python *python = &self->python;

	if (!uses_harness(self) && used->python != NULL && python->release != NULL)
		tell(self,
		     (kb_finding){"python", used->python, python->release, "name another interpreter with --python",
		                  kb_text_equal(used->python, python->release) ? KB_FINDING_OK : KB_FINDING_DIFFERS});
	if (uses_harness(self) || (used->pytorch != NULL && python->pytorch != NULL))
		check_package(self, "torch", kb_text_or(used->pytorch, ""), kb_text_or(python->pytorch, ""));
	KB_EACH (package, self->stored->packages) {
		const char *found = kb_python_version_of(python, package->name);

		if ((uses_harness(self) ? python->pytorch : found) != NULL && package->imported.items != NULL &&
		    !kb_text_equal(package->name, "torch"))
			check_package(self, package->name, package->version, kb_text_or(found, ""));
	}
}

/* Python's packages that the code imports have had their lines. */
static kb_status check_lock(doctor *self, kb_error *err)
{
	kb_result here = {.packages = self->stored->packages,
	                  .software = self->stored->software,
	                  .toolchain = self->stored->toolchain};
	kb_status rc = kb_lock_record(&here, &self->sandbox, &self->python, err);
	kb_lock_differences all = kb_lock_compare(&self->stored->lock, &here.lock, &here.arena);

	if (all.count > 0)
		tell(self,
		     (kb_finding){"locked packages",
		                  kb_arena_printf(&here.arena, "%s %s", all.items[0].name, all.items[0].needed),
		                  all.items[0].found,
		                  kb_arena_printf(&here.arena, "%zu of the author's package%s %s absent or different",
		                                  all.count, kb_plural(all.count), all.count == 1 ? "is" : "are"),
		                  KB_FINDING_DIFFERS});
	self->lacks_tools |= all.count > 0;
	kb_arena_dispose(&here.arena);
	return rc;
}

/* What only the user can supply, and what cannot be looked for. */
static void list_other_needs(const doctor *self)
{
	const kb_result *stored = self->stored;

	if (stored->software.image != NULL)
		tell(self,
		     (kb_finding){"image", stored->software.image, .advice = "the author ran in this container image"});
	KB_EACH (mount, stored->mounts)
		tell(self, (kb_finding){"folder", *mount, .advice = "the author granted it; grant yours with --mount"});
	KB_EACH (pin, stored->plan.pins)
		if (pin->references.items != NULL)
			tell(self, (kb_finding){"clone", kb_text_or(pin->url, pin->commit),
			                        .advice = "clone it, and give it with --repo"});
}

static void tell_duration(const doctor *self, const kb_bundle *bundle)
{
	double build = kb_number_or_nan(self->stored->build_s), run = kb_number_or_nan(self->stored->run_s);
	const kb_figures *figures = &bundle->info.figures;
	double launches = figures->launches > 0 ? 1 : fmax((double)self->stored->plan.protocol.launches, 1);
	double samples = ceil(launches * (double)figures->samples * figures->mean_ns / 1e9);
	char text[256];

	if (self->stored->is_built_only)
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
	static const kb_result none;
	doctor self = {.has_bundle = bundle != NULL,
	               .stored = bundle != NULL ? &bundle->result : &none,
	               .each = each,
	               .context = context};
	kb_status rc;

	if (bundle != NULL)
		KB_PASS(kb_bundle_check_single(bundle, err));
	KB_TRY(check_device(&self, options.device, err));
	if (bundle != NULL && bundle->result.plan.recipe.runner == NULL) {
		tell(&self, (kb_finding){"sources", "sources and a recipe", "none in the bundle",
		                         "it can be verified and cited, but not run", KB_FINDING_MISSING});
		goto done;
	}
	KB_TRY(check_sandbox(&self, options.env, err));
	for (const char *const *folder = options.mounts; folder != NULL && *folder != NULL; folder++)
		KB_TRY(kb_sandbox_grant(&self.sandbox, *folder, err));
	KB_TRY(open_python(&self, kb_python_of_environment(options.python, &self.sandbox, &self.arena), err));
	KB_TRY(check_tools(&self, err));
	check_python(&self);
	if (bundle != NULL)
		KB_TRY(kb_readiness_check(bundle, &self.sandbox, relay, &self, err));
	KB_TRY(check_lock(&self, err));
	list_other_needs(&self);
	if (bundle != NULL && self.lacks_tools && options.env == NULL)
		tell(&self, (kb_finding){"environment", .advice = KB_ENV_ADVICE});
	if (bundle != NULL)
		tell_duration(&self, bundle);
	else
		tell_space(&self);
done:
	kb_sandbox_dispose(&self.sandbox);
	kb_target_dispose(&self.device);
	kb_arena_dispose(&self.arena);
	return rc;
}
