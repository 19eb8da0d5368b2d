#include "import/flashinfer/safetensors.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_MAX (16 * KB_MIB)

typedef struct {
	const char *name, *stored;
	int bytes;
} element_type;

static const element_type types[] = {
        {"float32", "F32", 4},
        {"float16", "F16", 2},
        {"bfloat16", "BF16", 2},
        {"float8_e4m3fn", "F8_E4M3", 1},
        {"float8_e5m2", "F8_E5M2", 1},
        {"int64", "I64", 8},
        {"int32", "I32", 4},
        {"int16", "I16", 2},
        {"int8", "I8", 1},
        {"bool", "BOOL", 1},
};

static const element_type *find_type(const char *dtype)
{
	for (size_t i = 0; i < KB_COUNT(types); i++)
		if (kb_text_equal(types[i].name, dtype))
			return &types[i];
	return NULL;
}

bool kb_safetensors_has_type(const char *dtype)
{
	return find_type(dtype) != NULL;
}

static kb_status read_header(json_t **out, uint64_t *start, int fd, kb_error *err)
{
	uint64_t length = 0;
	bool is_valid = pread(fd, &length, sizeof length, 0) == sizeof length;
	char *text;

	if (memcmp(&length, "version ", sizeof length) == 0)
		return kb_fail(err, KB_EINPUT, "is only a Git LFS pointer; run git lfs pull, and import it again");
	length = le64toh(length);
	*start = sizeof length + length;
	text = is_valid && length <= HEADER_MAX ? calloc(length + 1, 1) : NULL;
	is_valid = text != NULL && pread(fd, text, length, sizeof length) == (ssize_t)length &&
	           kb_json_parse(out, text, length, err) == KB_OK;
	free(text);
	return is_valid ? KB_OK : kb_fail(err, KB_EINPUT, "is not a safetensors file");
}

static kb_status check_entry(double *begin, const json_t *entry, const element_type *type, const json_t *shape,
                             double room, kb_error *err)
{
	const json_t *offsets = json_object_get(entry, "data_offsets");
	double bytes = type->bytes;

	if (!kb_json_is(entry, "dtype", type->stored) || !kb_json_equal(json_object_get(entry, "shape"), shape))
		return kb_fail(err, KB_EINPUT, "has another type or shape than the definition and the workload give");
	for (size_t i = 0; i < json_array_size(shape); i++)
		bytes *= json_number_value(json_array_get(shape, i));
	*begin = json_number_value(json_array_get(offsets, 0));
	if (!kb_json_is_whole(json_array_get(offsets, 0), 0, room - bytes) ||
	    json_number_value(json_array_get(offsets, 1)) != *begin + bytes)
		return kb_fail(err, KB_EINPUT, "is cut short");
	return KB_OK;
}

kb_status kb_safetensors_locate(uint64_t *offset, const char *path, const char *key, const char *dtype,
                                const json_t *shape, kb_error *err)
{
	const element_type *type = find_type(dtype);
	json_t *header = NULL;
	struct stat info;
	double begin = 0;
	kb_status rc;
	int fd;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return kb_fail(err, KB_EINPUT, "is absent; download it into the dataset, and import it again");
	KB_TRY(read_header(&header, offset, fd, err));
	if (type == NULL || json_object_get(header, key) == NULL)
		KB_TRY(kb_fail(err, KB_EINPUT, "has no tensor %s", key));
	rc = check_entry(&begin, json_object_get(header, key), type, shape, (double)info.st_size - (double)*offset,
	                 err);
	KB_TRY(kb_within(rc, err, "%s", key));
	*offset += (uint64_t)begin;
done:
	json_decref(header);
	return kb_file_close(fd, rc, err);
}
