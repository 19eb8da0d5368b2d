/* Tensors between their files and the device. */
#include "launch.h"

#include <inttypes.h>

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

static FILE *open_input(size_t *size, const launch *self, int index, int64_t content)
{
	FILE *file =
	        open_file(self->input_folder, self->inputs[index].name, content == STORED ? ".bin" : ".pool", "rb");

	fseeko(file, 0, SEEK_END);
	if (ftello(file) < (off_t)size_of(&self->inputs[index]))
		harness_fail("the file of the input %s is cut short", self->inputs[index].name);
	*size = (size_t)ftello(file);
	rewind(file);
	return file;
}

void *content_place(const launch *self, int index)
{
	return self->pristine[index] != NULL ? self->pristine[index] : self->inputs[index].data;
}

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t word)
{
	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

size_t window_start(const launch *self, int index, int64_t content, size_t pool_size)
{
	size_t element = kb_dtype_size(self->inputs[index].dtype);
	uint64_t word = mix(mix(mix(self->fresh_seed) + (uint64_t)content) + (uint64_t)index);

	return content > FRESH ? word % (pool_size / element) * element : 0;
}

void *load_pool(size_t *size, const launch *self, int index)
{
	FILE *file = open_input(size, self, index, FRESH);
	void *pool = backend_allocate_spare(*size);

	upload(pool, file, 0, *size);
	close_file(file, self->inputs[index].name);
	return pool;
}

void load_inputs(const launch *self, int64_t content)
{
	for (int i = 0; i < self->input_count; i++) {
		int64_t own = self->fixed[i] ? STORED : content;
		size_t size = size_of(&self->inputs[i]), pool_size;
		FILE *file = open_input(&pool_size, self, i, own);
		size_t start = window_start(self, i, own, pool_size);
		size_t head = pool_size - start < size ? pool_size - start : size;

		upload(content_place(self, i), file, start, head);
		upload((char *)content_place(self, i) + head, file, 0, size - head);
		close_file(file, self->inputs[i].name);
	}
}

bool input_is_intact(const launch *self, int index)
{
	const kb_tensor *input = &self->inputs[index];
	size_t size;
	FILE *file = open_input(&size, self, index, STORED);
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
static void save(const kb_tensor *output, const char *data, const char *folder, const char *ending)
{
	FILE *file = NULL;

	for (size_t end = size_of(output), len; end > 0; end -= len) {
		len = chunk_size(0, end);
		backend_download(chunk, data + end - len, len);
		if (file == NULL)
			file = open_file(folder, output->name, ending, "wb");
		fseeko(file, (off_t)(end - len), SEEK_SET);
		fwrite(chunk, 1, len, file);
	}
	if (file != NULL)
		close_file(file, output->name);
}

void save_outputs(const launch *self, int64_t content, void *const *copies)
{
	char ending[32];

	snprintf(ending, sizeof ending, ".%" PRId64, content);
	for (int i = self->output_count; i-- > 0;)
		save(&self->outputs[i], copies != NULL ? copies[i] : self->outputs[i].data, self->output_folder,
		     ending);
}
