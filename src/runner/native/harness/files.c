/* Tensors between their files and the device. */
#include "launch.h"

enum { CHUNK = 4 << 20 };

static char chunk[CHUNK], other_chunk[CHUNK];

FILE *open_file(const char *folder, const char *name, const char *ending, const char *mode)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof path, "%s/%s%s", folder, name, ending);
	if ((file = fopen(path, mode)) == NULL)
		harness_fail("cannot open %s", path);
	return file;
}

void close_file(FILE *file, const char *name)
{
	if (ferror(file) || feof(file) || fclose(file) != 0)
		harness_fail("cannot transfer %s; is the disk full?", name);
}

static size_t chunk_size(size_t at, size_t size)
{
	return size - at < CHUNK ? size - at : CHUNK;
}

static void upload(char *to, FILE *file, size_t from, size_t size)
{
	fseeko(file, (off_t)from, SEEK_SET);
	for (size_t at = 0; at < size; at += CHUNK)
		backend_upload(to + at, chunk, fread(chunk, 1, chunk_size(at, size), file));
}

void load_inputs(const launch *self, const char *ending, int shift)
{
	for (int i = 0; i < self->input_count; i++) {
		const kb_tensor *input = &self->inputs[i];
		FILE *file = open_file(self->input_folder, input->name, self->fixed[i] ? STORED : ending, "rb");
		size_t skipped = self->fixed[i] ? 0 : (size_t)(shift % input->count) * kb_dtype_size(input->dtype);
		char *to = self->pristine[i] != NULL ? self->pristine[i] : input->data;

		upload(to, file, skipped, size_of(input) - skipped);
		upload(to + size_of(input) - skipped, file, 0, skipped);
		close_file(file, input->name);
	}
}

bool input_is_intact(const launch *self, int index)
{
	const kb_tensor *input = &self->inputs[index];
	FILE *file = open_file(self->input_folder, input->name, STORED, "rb");
	bool intact = true;

	for (size_t at = 0; intact && at < size_of(input); at += CHUNK) {
		size_t len = fread(chunk, 1, chunk_size(at, size_of(input)), file);

		backend_download(other_chunk, (char *)input->data + at, len);
		intact = memcmp(chunk, other_chunk, len) == 0;
	}
	close_file(file, input->name);
	return intact;
}

/* From the end, and before the file is opened: a thread that is still at work gets to that part last. */
static void save(const kb_tensor *output, const char *folder, const char *ending)
{
	FILE *file = NULL;

	for (size_t end = size_of(output), len; end > 0; end -= len) {
		len = chunk_size(0, end);
		backend_download(chunk, (char *)output->data + end - len, len);
		if (file == NULL)
			file = open_file(folder, output->name, ending, "wb");
		fseeko(file, (off_t)(end - len), SEEK_SET);
		fwrite(chunk, 1, len, file);
	}
	if (file != NULL)
		close_file(file, output->name);
}

void save_outputs(const launch *self, const char *ending)
{
	for (int i = self->output_count; i-- > 0;)
		save(&self->outputs[i], self->output_folder, ending);
}
