/*
 * One launch of the native runner. kbundle compiles this and starts it as
 *
 *   harness LIBRARY FUNCTION INPUTS OUTPUTS WARMUP SAMPLES FLUSH METHOD AUDIT ITEM...
 *
 * where an ITEM is "axis NAME VALUE", "input NAME DTYPE RANK SIZE... ROLE", or "output" with the same but for the
 * number of the input whose memory it takes, or -1, in place of ROLE. A ROLE is "plain", "fixed" or "overwritten".
 * It reads INPUTS/NAME.bin and writes to OUTPUTS: "ready" before it loads LIBRARY, then "samples" and NAME.bin. With
 * AUDIT it does the same for NAME.fresh, and unless it is the reference, which has no samples, writes audit.json.
 * It judges nothing: kbundle does that outside this process.
 */
#include "launch.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char **next_argument;
static kb_axis axes[ITEMS_MAX];

void harness_fail(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fputs("error: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputs("\n", stderr);
	_Exit(1);
}

static const char *take_text(void)
{
	if (*next_argument == NULL)
		harness_fail("too few arguments");
	return *next_argument++;
}

static int64_t take_number(void)
{
	return strtoll(take_text(), NULL, 10);
}

static void take_tensor(kb_tensor *out)
{
	out->name = take_text();
	out->dtype = (kb_dtype)take_number();
	out->rank = (int)take_number();
	out->count = 1;
	for (int i = 0; i < out->rank; i++)
		out->count *= out->shape[i] = take_number();
}

static void take_input(launch *self)
{
	int index = self->input_count++;
	kb_tensor *input = &self->inputs[index];
	const char *role;

	take_tensor(input);
	input->data = backend_allocate(size_of(input));
	role = take_text();
	self->fixed[index] = strcmp(role, "fixed") == 0;
	if (strcmp(role, "overwritten") == 0)
		self->pristine[index] = backend_allocate(size_of(input));
}

static void take_output(launch *self)
{
	kb_tensor *output = &self->outputs[self->output_count++];
	int64_t shared;

	take_tensor(output);
	shared = take_number();
	output->data = shared >= 0 ? self->inputs[shared].data : backend_allocate(size_of(output));
}

static void take_items(launch *self, void *stream)
{
	int axis_count = 0;

	while (*next_argument != NULL) {
		const char *kind = take_text();

		if (strcmp(kind, "axis") == 0) {
			axes[axis_count].name = take_text();
			axes[axis_count++].value = take_number();
		} else {
			(strcmp(kind, "input") == 0 ? take_input : take_output)(self);
		}
	}
	self->call = (kb_call){self->inputs, self->outputs, self->input_count, self->output_count, axes, axis_count,
	                       stream,       NULL};
}

static entry_point find_function(void *library, const char *name)
{
	void *symbol = dlsym(library, name);
	entry_point function;

	memcpy(&function, &symbol, sizeof function);
	return function;
}

static void load_kernel(launch *self, const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	entry_point setup;

	if (library == NULL)
		harness_fail("%s", dlerror());
	if ((self->function = find_function(library, self->name)) == NULL)
		harness_fail("the files define no %s; include kbundle_kernel.h and define it", self->name);
	if ((setup = find_function(library, "kb_setup")) != NULL)
		call_untimed(self, setup, "kb_setup");
}

static void take_samples(launch *self, int64_t count)
{
	uint64_t *ns = calloc((size_t)count, sizeof *ns);
	FILE *file;

	if (ns == NULL)
		harness_fail("out of memory for the samples");
	/* So the output that is checked comes from the calls that were timed. */
	poison_outputs(self, false);
	for (int64_t i = 0; i < count; i++)
		ns[i] = call_timed_ns(self);
	save_outputs(self, STORED);
	file = open_file(self->output_folder, "samples", "", "wb");
	fwrite(ns, sizeof *ns, (size_t)count, file);
	close_file(file, "the samples");
	free(ns);
}

static void announce(const backend_info *info, const char *folder)
{
	FILE *file = open_file(folder, "ready", "", "w");

	fprintf(file, "%s\n%s\n", info->name, info->runtime);
	close_file(file, "the device's name");
}

/* The child has said why, unless a signal ended it. */
static void await_success(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child)
		harness_fail("cannot start a process for the fresh inputs");
	if (status != 0)
		_Exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : 1);
}

int main(int argc, char **argv)
{
	static launch self;
	const char *path, *ending = STORED;
	int64_t warmup, samples;
	bool flush, hold, audits;
	backend_info info;
	pid_t twin = 0;

	next_argument = argv + (argc > 0);
	path = take_text();
	self.name = take_text();
	self.input_folder = take_text();
	self.output_folder = take_text();
	warmup = take_number();
	samples = take_number();
	flush = take_number() != 0;
	hold = take_number() == 2;
	audits = take_number() != 0;
	/* The reference takes each seed in a process of its own: side by side, unless they would share a GPU's memory.
	 */
	if (samples == 0 && audits && (twin = fork()) == 0)
		ending = FRESH;
	if (twin != 0 && backend_is_gpu)
		await_success(twin);
	backend_start(&info, flush, hold);
	take_items(&self, info.stream);
	load_inputs(&self, ending, 0);
	poison_outputs(&self, samples == 0);
	announce(&info, self.output_folder);

	load_kernel(&self, path);
	for (int64_t i = 0; i < warmup; i++)
		call_untimed(&self, self.function, self.name);
	if (samples > 0)
		take_samples(&self, samples);
	else
		save_outputs(&self, ending);
	if (samples > 0 && audits)
		audit(&self);
	if (twin != 0 && !backend_is_gpu)
		await_success(twin);
	return 0;
}
