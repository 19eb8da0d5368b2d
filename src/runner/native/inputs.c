#include "runner/native/inputs.h"

#include "base/error.h"
#include "base/platform.h"
#include "runner/tensor.h"

#include <stdio.h>

/* A pool is twice as large as its input, but larger by no fewer and no more elements than these. */
enum { POOL_EXTRA_MIN = 1 << 12, POOL_EXTRA_MAX = 1 << 22 };

typedef struct {
	const kb_result *result;
	const char *work;
	char sha256[2 * KB_TENSORS_MAX][KB_SHA256_HEX + 1];
} input_files;

static kb_status make_input(size_t index, void *context, kb_error *err)
{
	input_files *self = context;
	const kb_plan *plan = &self->result->plan;
	const kb_operand *input = &plan->workload.declared.inputs.items[index / 2];
	double extra = fmin(fmax(kb_operand_count(input, &plan->workload), POOL_EXTRA_MIN), POOL_EXTRA_MAX);
	bool is_fresh = index % 2 == 1;
	char path[PATH_MAX + 80];
	kb_status rc;
	int fd;

	if (is_fresh && kb_texts_have(&plan->recipe.native.fixed, input->name))
		return KB_OK;
	snprintf(path, sizeof path, "%s/inputs/%s%s", self->work, input->name, is_fresh ? ".pool" : ".bin");
	KB_PASS(kb_file_create(&fd, path, false, err));
	rc = kb_input_generate(self->sha256[index], kb_sink_fd(&fd), &plan->workload, input,
	                       is_fresh ? (int64_t)extra : 0, is_fresh ? self->result->audit_seed : plan->seed, err);
	rc = kb_file_close(fd, rc, err);
	return kb_within(rc, err, "%s", path);
}

kb_status kb_native_make_inputs(kb_result *result, const kb_sandbox *sandbox, kb_error *err)
{
	const kb_workload *workload = &result->plan.workload;
	const kb_operands *inputs = &workload->declared.inputs;
	/* Two outputs of the reference, five of a launch, and the reference's for three of those. */
	double bytes =
	        2 * kb_operands_bytes(inputs, workload) + 10 * kb_operands_bytes(&workload->declared.outputs, workload);
	input_files files = {.result = result, .work = sandbox->work};

	KB_PASS(kb_limits_check_room(&sandbox->limits, bytes, "the tensors", err));
	KB_PASS(kb_parallel(2 * inputs->count, make_input, &files, err));
	for (size_t i = 0; i < inputs->count; i++)
		kb_pairs_set(&result->input_digests, &result->arena, inputs->items[i].name,
		             kb_arena_printf(&result->arena, "sha256:%s", files.sha256[2 * i]));
	return KB_OK;
}
