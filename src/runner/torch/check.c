#include "runner/torch/check.h"

#include "runner/outputs.h"
#include "runner/tensor.h"

#include <inttypes.h>

/* Such as "[2,3]". */
static const char *shape_text(const kb_operand *tensor, kb_arena *arena)
{
	kb_buf text = {0};

	KB_EACH (extent, tensor->shape)
		kb_buf_printf(&text, "%s%" PRId64, text.len > 0 ? "," : "", extent->size);
	return kb_arena_printf(arena, "[%s]", kb_text_or(kb_arena_take(arena, &text), ""));
}

static kb_status check_form(kb_execution *run, const kb_operand *got, const kb_operand *expected, kb_error *err)
{
	const char *found = shape_text(got, &run->result.arena), *wanted = shape_text(expected, &run->result.arena);

	if (kb_text_equal(found, wanted) && kb_text_equal(got->dtype, expected->dtype))
		return kb_arena_check(&run->result.arena, err);
	run->result.correctness = KB_OUTPUT_FAILED;
	if (!kb_text_equal(found, wanted))
		return kb_execution_fail(run, KB_RUN_INCORRECT_SHAPE, err,
		                         "%s: wrong shape: it is %s, and the reference has %s", expected->name, found,
		                         wanted);
	return kb_execution_fail(run, KB_RUN_INCORRECT_DTYPE, err,
	                         "%s: wrong dtype: it is \"%s\", and the reference has \"%s\"", expected->name,
	                         got->dtype, expected->dtype);
}

static const char *path_of(kb_execution *run, const char *folder, kb_torch_files files, size_t index)
{
	return kb_arena_printf(&run->result.arena, "%s/%s-%zu.bin", folder, files.label, index + 1);
}

static kb_output_pair pair_of(kb_execution *run, const char *folder, kb_torch_files got, kb_torch_files expected,
                              size_t index)
{
	const kb_torch_output *output = &expected.outputs.items[index];
	/* A complex number is stored as two real ones. */
	double count = (kb_text_starts(output->tensor.dtype, "complex") ? 2 : 1) *
	               kb_operand_count(&output->tensor, &(kb_workload){0});

	return (kb_output_pair){{.name = output->tensor.name,
	                         .dtype = kb_dtype_parse(kb_text_or(output->stored, "")),
	                         .count = (int64_t)fmin(fmax(count, 0), KB_JSON_INTEGER_MAX)},
	                        path_of(run, folder, got, index),
	                        path_of(run, KB_EXPECTED, expected, index)};
}

kb_status kb_torch_check(kb_execution *run, kb_torch_files got, kb_torch_files expected, bool first, kb_error *err)
{
	size_t count = got.outputs.count;

	if (count != expected.outputs.count || count == 0) {
		run->result.correctness = KB_OUTPUT_FAILED;
		return kb_execution_fail(run, KB_RUN_INCORRECT_SHAPE, err,
		                         "returns %zu tensor%s, and the reference %zu", count, kb_plural(count),
		                         expected.outputs.count);
	}
	for (size_t i = 0; i < count; i++) {
		kb_output_pair pair = pair_of(run, KB_LEFT, got, expected, i);

		KB_PASS(check_form(run, &got.outputs.items[i].tensor, &expected.outputs.items[i].tensor, err));
		KB_PASS(kb_outputs_check(run, pair, first && pair.tensor.count > 0, err));
	}
	return KB_OK;
}

bool kb_torch_references_agree(kb_execution *run, kb_torch_files one, kb_torch_files other)
{
	bool agree = one.outputs.count == other.outputs.count;

	for (size_t i = 0; agree && i < one.outputs.count; i++)
		agree = kb_outputs_agree(run, pair_of(run, KB_EXPECTED, one, other, i));
	return agree;
}
