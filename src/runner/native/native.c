/* The native runner: kbundle's own harness around a CUDA or C kernel. */
#include "base/platform.h"
#include "process/memory.h"
#include "proof/listing.h"
#include "runner/audit.h"
#include "runner/native/compile.h"
#include "runner/native/inputs.h"
#include "runner/native/start.h"
#include "runner/outputs.h"
#include "runner/runner.h"
#include "runner/series.h"
#include "runner/tensor.h"

#include <inttypes.h>

/* The outputs of timed calls wait until there are so many bytes of them, so that their references can run side by side.
 */
#define WAITING_BYTES_MAX (1024.0 * KB_MIB)

enum { SIDE_BY_SIDE_MAX = 64 };

typedef struct {
	int64_t content;
	int launch;
	bool is_fastest;
} waiting_call;

/* An execution's `own`, which lies in its arena. */
typedef struct {
	KB_ARRAY(waiting_call) waiting;
	size_t side_by_side; /* calls of the reference */
	bool follows_input;  /* two of them have given different outputs */
} state;

static const char *folder_of_launch(kb_execution *run, int launch)
{
	return kb_arena_printf(&run->result.arena, "launch-%d", launch);
}

static const char *path_of(kb_execution *run, const char *folder, const kb_operand *output, int64_t content)
{
	return kb_arena_printf(&run->result.arena, "%s/%s.%" PRId64, folder, output->name, content);
}

static kb_status check_outputs(kb_execution *run, const char *got, const char *expected, int64_t content, bool first,
                               kb_error *err)
{
	const kb_workload *workload = &run->result.plan.workload;

	KB_EACH (output, workload->declared.outputs)
		KB_PASS(kb_outputs_check(run,
		                         (kb_output_pair){kb_tensor_describe(workload, output),
		                                          path_of(run, got, output, content),
		                                          path_of(run, expected, output, content), false},
		                         first, err));
	return KB_OK;
}

/* Hold what the reference left in `folder` against its output for the stored content. */
static void note_dependence(kb_execution *run, const char *folder, int64_t content)
{
	const kb_workload *workload = &run->result.plan.workload;
	state *self = run->own;

	KB_EACH (output, workload->declared.outputs)
		self->follows_input =
		        self->follows_input ||
		        !kb_outputs_agree(run, (kb_output_pair){kb_tensor_describe(workload, output),
		                                                path_of(run, folder, output, content),
		                                                path_of(run, KB_EXPECTED, output, KB_CONTENT_STORED),
		                                                false});
}

/* After the first two calls: as many as have room, and would end well within the time limit even one after the other.
 */
static size_t count_side_by_side(const kb_execution *run)
{
	const kb_workload *workload = &run->result.plan.workload;
	double bytes = kb_operands_bytes(&workload->declared.inputs, workload) +
	               kb_operands_bytes(&workload->declared.outputs, workload);
	double memory = fmin(kb_memory_spare_bytes(), (double)run->space.sandbox.limits.memory_bytes);
	double count = fmin((double)kb_core_count(), run->result.plan.recipe.timeout_s / (2 * run->steps.last_s));

	/* A reference may well work on wider copies of its tensors. */
	return (size_t)fmin(fmax(fmin(count, memory / (8 * bytes + 64 * KB_MIB)), 2), SIDE_BY_SIDE_MAX);
}

static kb_status prepare(kb_execution *run, kb_error *err)
{
	static const int64_t contents[] = {KB_CONTENT_STORED, KB_CONTENT_FRESH};
	state *self = run->own = kb_arena_alloc(&run->result.arena, 1, sizeof *self);

	if (self == NULL)
		return kb_fail_memory(err);
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "making the inputs and running the reference");
	KB_PASS(kb_audit_start(&run->result, err));
	KB_PASS(kb_native_make_inputs(&run->result, &run->space.sandbox, err));
	KB_PASS(kb_native_start_reference(run, contents, KB_COUNT(contents), err));
	KB_PASS(kb_outputs_set_aside(&run->space.sandbox, KB_EXPECTED, err));
	self->side_by_side = count_side_by_side(run);
	note_dependence(run, KB_EXPECTED, KB_CONTENT_FRESH);
	return KB_OK;
}

static kb_status check_calls(kb_execution *run, const waiting_call *calls, size_t count, kb_error *err)
{
	int64_t contents[SIDE_BY_SIDE_MAX];

	for (size_t i = 0; i < count; i++)
		contents[i] = calls[i].content;
	KB_PASS(kb_native_start_reference(run, contents, count, err));
	for (const waiting_call *call = calls; call < calls + count; call++) {
		kb_status rc =
		        check_outputs(run, folder_of_launch(run, call->launch), KB_LEFT, call->content, false, err);

		rc = kb_series_explain(&run->result, call->is_fastest, rc, err);
		KB_PASS(kb_within(rc, err, "launch %d", call->launch + 1));
		note_dependence(run, KB_LEFT, call->content);
	}
	return KB_OK;
}

static kb_status check_waiting(kb_execution *run, kb_error *err)
{
	state *self = run->own;
	char folder[PATH_MAX];

	kb_notify(run->listener, KB_NOTICE_PROGRESS, "comparing %zu timed call%s with the reference",
	          self->waiting.count, kb_plural(self->waiting.count));
	for (size_t done = 0; done < self->waiting.count; done += self->side_by_side) {
		size_t left = self->waiting.count - done;

		KB_PASS(check_calls(run, self->waiting.items + done,
		                    left < self->side_by_side ? left : self->side_by_side, err));
	}
	KB_EACH (call, self->waiting) {
		KB_PASS(kb_path_join(folder, run->space.sandbox.scratch, folder_of_launch(run, call->launch), err));
		kb_folder_remove(folder);
	}
	self->waiting.count = 0;
	return KB_OK;
}

static kb_status ready(kb_execution *run, int launch, kb_error *err)
{
	const kb_workload *workload = &run->result.plan.workload;
	double bytes = kb_operands_bytes(&workload->declared.outputs, workload);

	(void)launch;
	return (double)((state *)run->own)->waiting.count * bytes > WAITING_BYTES_MAX ? check_waiting(run, err) : KB_OK;
}

/* The audit comes first, because what it finds is often the cause of a wrong output. */
static kb_status judge_launch(kb_execution *run, int launch, kb_error *err)
{
	bool audited = launch == KB_AUDITED_LAUNCH;
	state *self = run->own;
	kb_kept_calls kept;

	KB_PASS(kb_outputs_take_samples(run, err));
	if (audited)
		KB_PASS(kb_audit_judge(run, "in \"inPlace\"", err));
	if (audited || run->result.plan.protocol.method != KB_RENEWING_METHOD)
		KB_PASS(check_outputs(run, KB_LEFT, KB_EXPECTED, KB_CONTENT_STORED, launch == 0, err));
	if (audited)
		KB_PASS(kb_audit_conclude(&run->result,
		                          check_outputs(run, KB_LEFT, KB_EXPECTED, KB_CONTENT_FRESH, false, err), err));
	KB_PASS(kb_series_judge(&kept, run, err));
	KB_EACH (call, kept)
		KB_PUSH(&run->result.arena, &self->waiting, (waiting_call){call->content, launch, call == kept.items});
	return kb_outputs_set_aside(&run->space.sandbox, folder_of_launch(run, launch), err);
}

static kb_status launch_once(kb_execution *run, const char *name, int launch, kb_error *err)
{
	kb_status rc;

	KB_PASS(kb_native_start_launch(run, name, launch, err));
	rc = judge_launch(run, launch, err);
	return kb_within(rc, err, "%s", name);
}

static kb_status finish(kb_execution *run, kb_error *err)
{
	KB_PASS(check_waiting(run, err));
	kb_outputs_conclude(run, ((state *)run->own)->follows_input);
	return kb_audit_pass(&run->result, "timed calls");
}

static kb_status check_listed(const kb_execution *run, const char *key, const kb_native_code *code, kb_error *err)
{
	const kb_plan *plan = &run->result.plan;
	char path[PATH_MAX];

	KB_EACH (file, code->files)
		if (!kb_path_resolve(path, run->space.folder + strlen("sources/"), *file) ||
		    kb_sources_find(&run->space.files, &plan->pins, path) == NULL)
			return kb_fail(err, KB_EINPUT, "native: %s: %s is not among the sources; add it to \"sources\"",
			               key, *file);
	return KB_OK;
}

/* Otherwise this slip would be packed as a kernel that does not compile. */
static kb_status check_sources(const kb_execution *run, kb_error *err)
{
	const kb_plan *plan = &run->result.plan;

	/* Then a file may yet be made, or lie behind a link. */
	if (plan->recipe.build.items != NULL || plan->pins.count > 1)
		return KB_OK;
	KB_PASS(check_listed(run, "reference", &plan->recipe.native.reference, err));
	return check_listed(run, run->device.entry.kind,
	                    run->device.is_gpu ? &plan->recipe.native.cuda : &plan->recipe.native.cpu, err);
}

const kb_runner kb_native_runner = {.check_sources = check_sources,
                                    .build = kb_compile_native,
                                    .prepare = prepare,
                                    .ready = ready,
                                    .launch = launch_once,
                                    .finish = finish};
