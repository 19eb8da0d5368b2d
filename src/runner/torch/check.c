#include "runner/torch/check.h"

#include "runner/outputs.h"
#include "runner/tensor.h"

#include <inttypes.h>

/* How the names of gradients start, such as grad_input_1 and grad.linear.weight. */
#define GRADIENT "grad"
#define OF_PARAMETER GRADIENT "."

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

/* `from` is the number of the same tensor among `got`. */
static kb_output_pair pair_of(kb_execution *run, const char *folder, kb_torch_files got, size_t from,
                              kb_torch_files expected, size_t index)
{
	const kb_torch_output *output = &expected.outputs.items[index];
	/* A complex number is stored as two real ones. */
	double count = (kb_text_starts(output->tensor.dtype, "complex") ? 2 : 1) *
	               kb_operand_count(&output->tensor, &(kb_workload){0});

	return (kb_output_pair){{.name = output->tensor.name,
	                         .dtype = kb_dtype_parse(kb_text_or(output->stored, "")),
	                         .count = (int64_t)fmin(fmax(count, 0), KB_JSON_INTEGER_MAX)},
	                        path_of(run, folder, got, from),
	                        path_of(run, KB_EXPECTED, expected, index),
	                        kb_text_starts(output->tensor.name, GRADIENT)};
}

static size_t count_named(kb_torch_outputs outputs, const char *start)
{
	size_t count = 0;

	KB_EACH (output, outputs)
		count += kb_text_starts(output->tensor.name, start);
	return count;
}

/* The count of `outputs` if there is none of that name. */
static size_t find_named(kb_torch_outputs outputs, const char *name)
{
	size_t at = 0;

	while (at < outputs.count && !kb_text_equal(outputs.items[at].tensor.name, name))
		at++;
	return at;
}

/* A candidate may call its parameters otherwise. Their gradients come last, and are then paired in their order. */
static bool pairs_by_order(kb_torch_outputs got, kb_torch_outputs expected)
{
	bool lacks_name = false;

	KB_EACH (output, expected)
		lacks_name |= kb_text_starts(output->tensor.name, OF_PARAMETER) &&
		              find_named(got, output->tensor.name) == got.count;
	return lacks_name && count_named(got, OF_PARAMETER) == count_named(expected, OF_PARAMETER);
}

static kb_status check_count(kb_execution *run, kb_torch_outputs got, kb_torch_outputs expected, kb_error *err)
{
	size_t count = got.count - count_named(got, GRADIENT),
	       wanted = expected.count - count_named(expected, GRADIENT);

	if (count == wanted && count > 0)
		return KB_OK;
	run->result.correctness = KB_OUTPUT_FAILED;
	return kb_execution_fail(run, KB_RUN_INCORRECT_SHAPE, err, "returns %zu tensor%s, and the reference %zu", count,
	                         kb_plural(count), wanted);
}

kb_status kb_torch_check(kb_execution *run, kb_torch_files got, kb_torch_files expected, bool first, kb_error *err)
{
	bool by_order = pairs_by_order(got.outputs, expected.outputs);

	KB_PASS(check_count(run, got.outputs, expected.outputs, err));
	for (size_t i = 0; i < expected.outputs.count; i++) {
		const kb_operand *wanted = &expected.outputs.items[i].tensor;
		size_t from = by_order && kb_text_starts(wanted->name, OF_PARAMETER)
		                      ? got.outputs.count - (expected.outputs.count - i)
		                      : find_named(got.outputs, wanted->name);
		kb_output_pair pair;

		if (from >= got.outputs.count) {
			run->result.correctness = KB_OUTPUT_FAILED;
			return kb_execution_fail(run, KB_RUN_INCORRECT_SHAPE, err,
			                         "%s: the reference gives this gradient, and the code does not",
			                         wanted->name);
		}
		pair = pair_of(run, KB_LEFT, got, from, expected, i);
		KB_PASS(check_form(run, &got.outputs.items[from].tensor, wanted, err));
		KB_PASS(kb_outputs_check(run, pair, first && pair.tensor.count > 0, err));
	}
	return KB_OK;
}

bool kb_torch_references_agree(kb_execution *run, kb_torch_files one, kb_torch_files other)
{
	bool agree = one.outputs.count == other.outputs.count;

	for (size_t i = 0; agree && i < one.outputs.count; i++)
		agree = kb_outputs_agree(run, pair_of(run, KB_EXPECTED, one, i, other, i));
	return agree;
}
