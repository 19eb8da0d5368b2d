/*
 * One launch of the native runner, by timing method 1. kbundle compiles this and starts it as
 *
 *   harness LIBRARY FUNCTION INPUTS OUTPUTS WARMUP SAMPLES FLUSH ITEM...
 *
 * where an ITEM is "axis NAME VALUE", or "input" or "output" with NAME DTYPE RANK SIZE.... It reads
 * INPUTS/NAME.bin and writes to OUTPUTS: "ready" before it loads LIBRARY, then "samples" and NAME.bin.
 * It judges nothing: kbundle does that outside this process.
 */
#include "backend.h"
#include "kbundle_kernel.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS_MAX = 64, CHUNK = 4 << 20 };

typedef int (*entry_point)(kb_call *call);

static char **next_argument;
static kb_tensor inputs[ITEMS_MAX], outputs[ITEMS_MAX];
static kb_axis axes[ITEMS_MAX];
static char chunk[CHUNK];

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

static size_t size_of(const kb_tensor *tensor)
{
	return (size_t)tensor->count * kb_dtype_size(tensor->dtype);
}

static void take_tensor(kb_tensor *out)
{
	out->name = take_text();
	out->dtype = (kb_dtype)take_number();
	out->rank = (int)take_number();
	out->count = 1;
	for (int i = 0; i < out->rank; i++)
		out->count *= out->shape[i] = take_number();
	out->data = backend_allocate(size_of(out));
}

static void take_items(kb_call *call)
{
	while (*next_argument != NULL) {
		const char *kind = take_text();

		if (strcmp(kind, "axis") == 0) {
			axes[call->axis_count].name = take_text();
			axes[call->axis_count++].value = take_number();
		} else {
			take_tensor(strcmp(kind, "input") == 0 ? &inputs[call->input_count++]
			                                       : &outputs[call->output_count++]);
		}
	}
}

static FILE *open_file(const char *folder, const char *name, const char *ending, const char *mode)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof path, "%s/%s%s", folder, name, ending);
	if ((file = fopen(path, mode)) == NULL)
		harness_fail("cannot open %s", path);
	return file;
}

static void close_file(FILE *file, const char *name)
{
	if (ferror(file) || feof(file) || fclose(file) != 0)
		harness_fail("cannot transfer %s; is the disk full?", name);
}

static void transfer(const kb_tensor *tensor, const char *folder, bool to_device)
{
	FILE *file = open_file(folder, tensor->name, ".bin", to_device ? "rb" : "wb");

	for (size_t at = 0, size = size_of(tensor); at < size; at += CHUNK) {
		size_t len = size - at < CHUNK ? size - at : CHUNK;

		if (to_device) {
			backend_upload((char *)tensor->data + at, chunk, fread(chunk, 1, len, file));
		} else {
			backend_download(chunk, (char *)tensor->data + at, len);
			fwrite(chunk, 1, len, file);
		}
	}
	close_file(file, tensor->name);
}

/* An element that is left unwritten must not pass: floats become NaN, and integers differ between sides. */
static void poison_outputs(int count, bool is_reference)
{
	for (int i = 0; i < count; i++) {
		bool is_integer = outputs[i].dtype == KB_INT32 || outputs[i].dtype == KB_INT64;

		backend_fill(outputs[i].data, !is_integer ? 0xff : is_reference ? 0x5a : 0xa5, size_of(&outputs[i]));
	}
	backend_finish("filling the outputs");
}

static entry_point find_function(void *library, const char *name)
{
	void *symbol = dlsym(library, name);
	entry_point function;

	memcpy(&function, &symbol, sizeof function);
	return function;
}

static void check_returned(int code, const char *name)
{
	if (code != 0)
		harness_fail("%s returned %d", name, code);
}

static void call_untimed(entry_point function, const char *name, kb_call *call)
{
	int code = function(call);

	backend_finish(name);
	check_returned(code, name);
}

static void take_samples(entry_point function, kb_call *call, int64_t count, const char *folder)
{
	uint64_t *ns = calloc((size_t)count, sizeof *ns);
	FILE *file;

	if (ns == NULL)
		harness_fail("out of memory for the samples");
	for (int64_t i = 0; i < count; i++) {
		int code;

		backend_sample_begin();
		code = function(call);
		ns[i] = backend_sample_end_ns();
		check_returned(code, "kb_launch");
	}
	file = open_file(folder, "samples", "", "wb");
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

int main(int argc, char **argv)
{
	kb_call call = {.inputs = inputs, .outputs = outputs, .axes = axes};
	const char *path, *name, *input_folder, *output_folder;
	entry_point function, setup;
	int64_t warmup, samples;
	backend_info info;
	int output_count;
	void *library;

	next_argument = argv + (argc > 0);
	path = take_text();
	name = take_text();
	input_folder = take_text();
	output_folder = take_text();
	warmup = take_number();
	samples = take_number();
	backend_start(&info, take_number() != 0);
	call.stream = info.stream;
	take_items(&call);
	output_count = call.output_count;
	for (int i = 0; i < call.input_count; i++)
		transfer(&inputs[i], input_folder, true);
	poison_outputs(output_count, samples == 0);
	announce(&info, output_folder);

	if ((library = dlopen(path, RTLD_NOW)) == NULL)
		harness_fail("%s", dlerror());
	if ((function = find_function(library, name)) == NULL)
		harness_fail("the files define no %s; include kbundle_kernel.h and define it", name);
	if ((setup = find_function(library, "kb_setup")) != NULL)
		call_untimed(setup, "kb_setup", &call);
	for (int64_t i = 0; i < warmup; i++)
		call_untimed(function, name, &call);
	if (samples > 0) {
		/* So the output that is checked comes from the calls that were timed. */
		poison_outputs(output_count, false);
		take_samples(function, &call, samples, output_folder);
	}
	for (int i = 0; i < output_count; i++)
		transfer(&outputs[i], output_folder, false);
	return 0;
}
