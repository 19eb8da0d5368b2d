/*
 * One launch of the native runner. kbundle compiles this and starts it as
 *
 *   harness LIBRARY FUNCTION INPUTS OUTPUTS WARMUP SAMPLES FLUSH METHOD AUDIT LAUNCH SEED CONTENT... -- ITEM...
 *
 * where an ITEM is "axis NAME VALUE", "input NAME DTYPE RANK SIZE... ROLE", or "output" with the same but for the
 * number of the input whose memory it takes, or -1, in place of ROLE. A ROLE is "plain", "fixed" or "overwritten".
 * It reads INPUTS/NAME.bin and NAME.pool, and writes "ready" to OUTPUTS before it loads LIBRARY. The reference, which
 * has no samples, then leaves NAME.CONTENT for each CONTENT. A kernel leaves "samples", series.json, the outputs that
 * are to be compared, and with AUDIT audit.json. It judges nothing: kbundle does that outside this process.
 */
#include "launch.h"
#include "series.h"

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

static void save_samples(const launch *self, const uint64_t *ns)
{
	FILE *file = open_file(self->output_folder, "samples", "", "wb");

	fwrite(ns, sizeof *ns, (size_t)self->samples, file);
	close_file(file, "the samples");
}

static void measure(launch *self, bool audits)
{
	static series calls;
	uint64_t *ns = new_times(self->samples);
	bool renews = self->method == 3;
	FILE *audit;

	/* So the output that is checked comes from the calls that were timed. */
	poison_outputs(self, false);
	if (renews)
		series_open(&calls, self);
	for (int64_t i = 0; i < self->samples; i++)
		ns[i] = renews ? series_call_ns(&calls, call_timed_ns) : call_timed_ns(self);
	/* The outputs still hold the answer to other content, which shows up a kernel that trusts what it finds there.
	 */
	if (renews && audits) {
		load_inputs(self, STORED);
		call_untimed(self, self->function, self->name);
	}
	if (!renews || audits)
		save_outputs(self, STORED, NULL);
	save_samples(self, ns);
	audit = audits ? audit_begin(self) : NULL;
	if (!renews) {
		series_open(&calls, self);
		series_cross_check(&calls, ns);
	}
	series_close(&calls);
	if (audits)
		audit_end(audit, self);
	free(ns);
}

static void announce(const backend_info *info, const char *folder)
{
	FILE *file = open_file(folder, "ready", "", "w");

	fprintf(file, "%s\n%s\n", info->name, info->runtime);
	close_file(file, "the device's name");
}

/* False if there is no child left. One that fails has said why, unless a signal ended it. */
static bool await_success(void)
{
	int status;

	if (wait(&status) < 0)
		return false;
	if (status != 0)
		_Exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : 1);
	return true;
}

/*
 * Each content gets a process of its own: side by side, unless they would share a GPU's memory. This returns in each of
 * those, and in a launch, which lists none.
 */
static int64_t take_content(void)
{
	int64_t own = STORED;
	bool is_parent = false, is_child = false;

	for (const char *word; strcmp(word = take_text(), "--") != 0;) {
		pid_t child;

		if (is_child)
			continue;
		if ((child = fork()) < 0)
			harness_fail("cannot start a process for the reference");
		is_child = child == 0;
		is_parent = !is_child;
		own = strtoll(word, NULL, 10);
		if (is_parent && backend_is_gpu)
			await_success();
	}
	while (is_parent && await_success())
		continue;
	if (is_parent)
		_Exit(0);
	return own;
}

int main(int argc, char **argv)
{
	static launch self;
	const char *path;
	bool flush, audits;
	backend_info info;
	int64_t content;

	next_argument = argv + (argc > 0);
	path = take_text();
	self.name = take_text();
	self.input_folder = take_text();
	self.output_folder = take_text();
	self.warmup = take_number();
	self.samples = take_number();
	flush = take_number() != 0;
	self.method = take_number();
	audits = take_number() != 0;
	self.number = take_number();
	self.fresh_seed = (uint64_t)take_number();
	content = take_content();
	backend_start(&info, flush, self.method == 2);
	take_items(&self, info.stream);
	load_inputs(&self, content);
	poison_outputs(&self, self.samples == 0);
	announce(&info, self.output_folder);
	load_kernel(&self, path);
	for (int64_t i = 0; i < self.warmup; i++)
		call_untimed(&self, self.function, self.name);
	if (self.samples > 0)
		measure(&self, audits);
	else
		save_outputs(&self, content, NULL);
	return 0;
}
