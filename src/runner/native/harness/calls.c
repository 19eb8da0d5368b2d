/* The ways to call a kernel. */
#include "launch.h"

#include <errno.h>
#include <time.h>

void harness_sleep(uint64_t ns)
{
	struct timespec left = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};

	while (nanosleep(&left, &left) != 0 && errno == EINTR)
		continue;
}

/* This names no type, since the harness is compiled with every version of kbundle_kernel.h. */
static bool has_nan(kb_dtype dtype)
{
	union {
		uint64_t bits;
		double fp64;
		float fp32;
		uint16_t half;
	} ones = {UINT64_MAX};

	return isnan(kb_get(&(kb_tensor){.data = &ones, .dtype = dtype}, 0));
}

/* An element that is left unwritten must not pass: floats become NaN, and integers differ between sides. */
void poison_outputs(const launch *self, bool is_reference)
{
	for (int i = 0; i < self->output_count; i++) {
		const kb_tensor *output = &self->outputs[i];

		backend_fill(output->data, has_nan(output->dtype) ? 0xff : is_reference ? 0x5a : 0xa5, size_of(output));
	}
	backend_finish("filling the outputs");
}

static void restore_inputs(const launch *self)
{
	bool any = false;

	for (int i = 0; i < self->input_count; i++)
		if (self->pristine[i] != NULL) {
			backend_copy(self->inputs[i].data, self->pristine[i], size_of(&self->inputs[i]));
			any = true;
		}
	if (any)
		backend_finish("restoring the inputs");
}

static void check_returned(int code, const char *name)
{
	if (code != 0)
		harness_fail("%s returned %d", name, code);
}

void call_untimed(launch *self, entry_point function, const char *name)
{
	int code;

	restore_inputs(self);
	code = function(&self->call);
	backend_finish(name);
	check_returned(code, name);
}

uint64_t call_timed_ns(launch *self)
{
	uint64_t ns;
	bool counts;

	do {
		int code;

		restore_inputs(self);
		backend_sample_begin();
		code = self->function(&self->call);
		counts = backend_sample_end(&ns);
		check_returned(code, self->name);
	} while (!counts);
	return ns;
}

uint64_t call_fenced_ns(uint64_t *tail_ns, launch *self)
{
	uint64_t ns;
	int code;

	restore_inputs(self);
	backend_fence_begin();
	code = self->function(&self->call);
	ns = backend_fence_end_ns(tail_ns);
	check_returned(code, self->name);
	return ns;
}
