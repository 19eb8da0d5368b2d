/* The torch runner: a KernelBench problem or a candidate for it, in kbundle's Python harness. */
#include "archive/layout.h"
#include "runner/audit.h"
#include "runner/code.h"
#include "runner/interpreter.h"
#include "runner/outputs.h"
#include "runner/runner.h"
#include "runner/series.h"
#include "runner/torch/check.h"
#include "sandbox/scrub.h"

#include <inttypes.h>
#include <stdio.h>

#define KERNELS_MAX (64 * KB_MIB)

/* An execution's `own`, which lies in its arena. */
typedef struct {
	kb_standby *standby;
	kb_torch_report reference; /* the last; it is not finished if nothing is checked */
	bool follows_input;        /* its output is not the same for all inputs */
	bool is_inexact;           /* as a check's report says */
} state;

static kb_status run_task(kb_torch_report *out, kb_execution *run, kb_torch_task task, kb_error *err)
{
	return kb_torch_run(out, run, ((state *)run->own)->standby, task, err);
}

static kb_torch_outputs trial_of(const kb_torch_report *report, int index)
{
	return (size_t)index < report->trials.count ? report->trials.items[index] : (kb_torch_outputs){0};
}

/* The first process says what the problem is. With a check, that is the reference, where no candidate has run. */
static void describe(kb_result *result, const kb_torch_report *report)
{
	const kb_torch_outputs first = trial_of(report, 0);

	result->input_digests = report->input_digests;
	if (report->weights_digest != NULL)
		kb_pairs_set(&result->input_digests, &result->arena, "weights", report->weights_digest);
	result->observed.inputs = report->inputs;
	KB_EACH (output, first)
		KB_PUSH(&result->arena, &result->observed.outputs, output->tensor);
}

/* From the first process that ran what is timed. */
static void take_packages(kb_execution *run, const kb_torch_report *report)
{
	KB_EACH (warning, report->warnings)
		kb_notify(run->listener, KB_NOTICE_WARNING, "%s", *warning);
	if (report->packages.items != NULL)
		run->result.packages = report->packages;
}

static kb_status check_inputs(kb_execution *run, const kb_torch_report *report, kb_error *err)
{
	KB_EACH (digest, run->result.input_digests)
		if (!kb_text_equal(digest->name, "weights") &&
		    !kb_text_equal(digest->value, kb_pairs_find(&report->input_digests, digest->name)))
			return kb_execution_fail(run, KB_RUN_INVALID_REFERENCE, err,
			                         "get_inputs() gave another %s for the same seed; "
			                         "draw it from torch's generator",
			                         digest->name);
	return KB_OK;
}

static void stop(kb_execution *run)
{
	state *self = run->own;

	if (self != NULL) {
		kb_standby_free(self->standby);
		self->standby = NULL;
	}
}

static kb_torch_files files_of(kb_execution *run, kb_torch_outputs outputs, const char *start, int64_t number)
{
	return (kb_torch_files){outputs, kb_arena_printf(&run->result.arena, "%s%" PRId64, start, number)};
}

/* By the last process of the reference, whose trials start at `first`. */
static bool follows_input(kb_execution *run, int first)
{
	const kb_torch_report *reference = &((state *)run->own)->reference;
	kb_torch_files fresh = {reference->fresh, "fresh"};
	bool agree = true;

	for (size_t i = 0; i < reference->trials.count; i++)
		agree = agree && kb_torch_references_agree(
		                         run, files_of(run, reference->trials.items[i], "", first + (int)i), fresh);
	KB_EACH (call, reference->calls)
		agree = agree &&
		        kb_torch_references_agree(run, files_of(run, call->outputs, "content-", call->content), fresh);
	return !agree;
}

/* The reference stops early when its outputs grow large, and `*next` moves past the trials that it made. */
static kb_status check_some(int *next, kb_execution *run, int trials, kb_error *err)
{
	/* The last of these processes also makes the fresh trial. */
	kb_torch_report *reference = &((state *)run->own)->reference, report;
	int first = *next;

	KB_PASS(run_task(reference, run, (kb_torch_task){KB_TASK_REFERENCE, first, trials, 0}, err));
	KB_PASS(kb_outputs_set_aside(&run->space.sandbox, KB_EXPECTED, err));
	if (first == 0) {
		describe(&run->result, reference);
		take_packages(run, reference);
	}
	*next = first + (int)fmax(fmin((double)reference->trials.count, trials - first), 1);
	KB_PASS(run_task(&report, run, (kb_torch_task){KB_TASK_CHECK, first, *next, 0}, err));
	((state *)run->own)->is_inexact |= report.is_inexact;
	if (first == 0) {
		take_packages(run, &report);
		KB_PASS(check_inputs(run, &report, err));
	}
	for (int trial = first; trial < *next; trial++) {
		kb_status rc =
		        kb_torch_check(run, files_of(run, trial_of(&report, trial - first), "", trial),
		                       files_of(run, trial_of(reference, trial - first), "", trial), trial == 0, err);

		KB_PASS(kb_within(rc, err, "trial %d", trial + 1));
	}
	if (*next == trials)
		((state *)run->own)->follows_input = follows_input(run, first);
	return KB_OK;
}

/* One untimed call, which fills the compile cache so that the first launch is like the others. */
static kb_status call_once(kb_execution *run, kb_error *err)
{
	kb_torch_report report;

	KB_PASS(run_task(&report, run, (kb_torch_task){KB_TASK_FIRST_CALL, .end_trial = 1}, err));
	describe(&run->result, &report);
	take_packages(run, &report);
	return KB_OK;
}

/* Add the paths of the files that end so, in the folders of `folder`, which is below the sandbox's root. */
static void find_built(kb_list *found, const char *work, const char *folder, const char *ending)
{
	char path[3 * PATH_MAX];
	kb_list folders = {0};
	kb_error ignored;

	snprintf(path, sizeof path, "%s/%s", work, folder);
	kb_folder_list(&folders, path, &ignored);
	for (size_t i = 0; i < folders.count; i++) {
		kb_list names = {0};

		snprintf(path, sizeof path, "%s/%s/%s", work, folder, folders.items[i]);
		kb_folder_list(&names, path, &ignored);
		for (size_t j = 0; j < names.count; j++)
			if (kb_text_ends(names.items[j], ending))
				kb_list_printf(found, "%s/%s/%s", folder, folders.items[i], names.items[j]);
		kb_list_dispose(&names);
	}
	kb_list_dispose(&folders);
}

/* Without a GPU a CUDA kernel does not start, and what it leaves says nothing of the code. */
static kb_status excuse_cuda_on_cpu(const kb_execution *run, kb_status rc, kb_error *err)
{
	kb_list objects = {0};

	if (rc != KB_ERUN || run->device.is_gpu || run->status == KB_RUN_COMPILE_ERROR)
		return rc;
	find_built(&objects, run->space.sandbox.work, "build/extensions", ".cuda.o");
	if (objects.count > 0)
		rc = kb_fail(err, KB_ETOOL, "the CUDA code compiles, but needs a GPU; on the CPU: %s", err->message);
	kb_list_dispose(&objects);
	return rc;
}

static kb_status excuse_interpreter(const kb_execution *run, kb_status rc, kb_error *err)
{
	if (rc != KB_ERUN || run->device.is_gpu || !((state *)run->own)->is_inexact ||
	    run->result.correctness != KB_OUTPUT_FAILED)
		return rc;
	return kb_fail(err, KB_ETOOL,
	               "Triton's interpreter gets bf16 and fp8 wrong, so this kernel needs a GPU; on the CPU: %s",
	               err->message);
}

/* Of all that PyTorch compiles, only a candidate's extensions can be built again without a GPU. */
static kb_status keep_extensions(kb_execution *run, kb_error *err)
{
	kb_list found = {0};
	kb_status rc;

	find_built(&found, run->space.sandbox.work, "build/extensions", ".so");
	rc = kb_list_check(&found, err);
	for (size_t i = 0; rc == KB_OK && i < found.count; i++)
		rc = kb_code_add(run, found.items[i], err);
	kb_list_dispose(&found);
	return rc;
}

static kb_status start_python(kb_execution *run, kb_error *err)
{
	state *own;

	KB_PASS(kb_interpreter_need_pytorch(run, err));
	if ((run->own = own = kb_arena_alloc(&run->result.arena, 1, sizeof *own)) == NULL ||
	    (own->standby = kb_standby_new(run)) == NULL)
		return kb_fail_memory(err);
	return KB_OK;
}

/* In a run the candidate is first loaded after the reference, whose files it could otherwise change. */
static kb_status build(kb_execution *run, kb_error *err)
{
	kb_torch_report report;

	if (!run->builds_only || run->result.plan.recipe.torch.candidate == NULL)
		return KB_OK;
	KB_PASS(start_python(run, err));
	KB_PASS(run_task(&report, run, (kb_torch_task){.kind = KB_TASK_LOAD}, err));
	return keep_extensions(run, err);
}

static kb_status prepare(kb_execution *run, kb_error *err)
{
	int trials = (int)run->result.plan.protocol.trials;
	bool is_checked = run->result.plan.recipe.torch.check.value;

	KB_PASS(start_python(run, err));
	KB_PASS(kb_audit_start(&run->result, err));
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "%s, with PyTorch %s",
	          is_checked ? "building, and checking against Model" : "making a first call",
	          run->python.found.pytorch);
	if (!is_checked)
		return call_once(run, err);
	for (int next = 0; next < trials;)
		KB_PASS(excuse_interpreter(run, excuse_cuda_on_cpu(run, check_some(&next, run, trials, err), err),
		                           err));
	return keep_extensions(run, err);
}

static kb_status judge_audit(kb_execution *run, const kb_torch_report *report, kb_error *err)
{
	const kb_torch_report *reference = &((state *)run->own)->reference;

	/* Model is the definition, so what it does to its inputs a candidate may do too. */
	KB_PASS(kb_audit_judge(run, !reference->is_finished || reference->overwrites ? NULL : "with --in-place", err));
	if (reference->has_state)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "Model gives another output when it is called again, so none is compared after the samples");
	if (reference->has_state || !reference->is_finished)
		return KB_OK;
	return kb_audit_conclude(&run->result,
	                         kb_torch_check(run, (kb_torch_files){report->fresh, "fresh"},
	                                        (kb_torch_files){reference->fresh, "fresh"}, false, err),
	                         err);
}

static kb_status judge_series(kb_execution *run, const kb_torch_report *report, kb_error *err)
{
	const kb_torch_report *reference = &((state *)run->own)->reference;
	kb_kept_calls kept;

	KB_PASS(kb_series_judge(&kept, run, err));
	for (size_t i = 0; reference->calls.count > 0 && i < kept.count; i++) {
		kb_torch_outputs got = i < report->calls.count ? report->calls.items[i].outputs : (kb_torch_outputs){0};
		kb_torch_outputs expected = {0};
		kb_status rc;

		KB_EACH (call, reference->calls)
			expected = call->content == kept.items[i].content ? call->outputs : expected;
		rc = kb_torch_check(run, files_of(run, got, "kept-", (int64_t)i),
		                    files_of(run, expected, "content-", kept.items[i].content), false, err);
		KB_PASS(kb_series_explain(&run->result, i == 0, rc, err));
	}
	return KB_OK;
}

static kb_status ready(kb_execution *run, int launch, kb_error *err)
{
	return kb_standby_ready(((state *)run->own)->standby, (kb_torch_task){KB_TASK_LAUNCH, .launch = launch}, err);
}

static kb_status launch_once(kb_execution *run, const char *name, int launch, kb_error *err)
{
	kb_torch_report report;
	kb_status rc;

	KB_PASS(run_task(&report, run, (kb_torch_task){KB_TASK_LAUNCH, .launch = launch}, err));
	rc = check_inputs(run, &report, err);
	if (rc == KB_OK)
		rc = kb_outputs_take_samples(run, err);
	if (rc == KB_OK && launch == KB_AUDITED_LAUNCH)
		rc = judge_audit(run, &report, err);
	if (rc == KB_OK)
		rc = judge_series(run, &report, err);
	return excuse_interpreter(run, kb_within(rc, err, "%s", name), err);
}

/* Each of Inductor's Python files holds the source of the kernels that it calls. */
static kb_status keep_kernels(kb_execution *run, kb_error *err)
{
	size_t room = KERNELS_MAX, left_out = 0;
	char path[PATH_MAX], name[NAME_MAX];
	kb_list found = {0};
	kb_status rc;

	find_built(&found, run->space.sandbox.work, "build/inductor", ".py");
	rc = kb_list_check(&found, err);
	for (size_t i = 0; rc == KB_OK && i < found.count; i++) {
		kb_buf text = {0};

		snprintf(path, sizeof path, KB_PAYLOAD "build/inductor/%s",
		         kb_text_slug(name, sizeof name, kb_path_name(found.items[i]), "._"));
		if (kb_file_read_beneath(&text, run->space.sandbox.work, found.items[i], room, err) == KB_OK) {
			room -= text.len;
			kb_scrub_paths(&text, &run->space.sandbox);
			rc = kb_fileset_put_buf(&run->space.files, path, &text, err);
		} else {
			left_out++;
		}
		kb_buf_dispose(&text);
	}
	if (left_out > 0)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "%zu of Inductor's files are left out; a bundle keeps %zu MiB of them", left_out,
		          KERNELS_MAX / KB_MIB);
	kb_list_dispose(&found);
	return rc;
}

static kb_status finish(kb_execution *run, kb_error *err)
{
	const state *self = run->own;

	if (run->result.plan.recipe.torch.check.value)
		kb_outputs_conclude(run, self->follows_input);
	if (self->reference.calls.count > 0)
		kb_audit_pass(&run->result, "timed calls");
	return run->space.withholds_text ? KB_OK : keep_kernels(run, err);
}

const kb_runner kb_torch_runner = {
        .build = build, .prepare = prepare, .ready = ready, .launch = launch_once, .stop = stop, .finish = finish};
