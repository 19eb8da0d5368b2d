#include "device/architecture.h"

#include "base/error.h"

#include <endian.h>
#include <stdlib.h>

/* nvcc puts its code into a program as fat binaries: a header, and an entry for each cubin or piece of PTX. */
typedef struct {
	uint32_t magic;
	uint16_t version, header_size;
	uint64_t size;
} fat_header;

typedef struct {
	uint16_t kind, version;
	uint32_t header_size;
	uint64_t size;
	uint32_t unused[3], architecture, name_offset, name_size;
	uint64_t flags;
} fat_entry;

enum { KIND_PTX = 1, KIND_CUBIN = 2, FOR_ONE_ARCHITECTURE = 1 << 20, FOR_ONE_FAMILY = 1 << 21 };

/* nvcc gives host code, and every link, a cubin without any kernel. One that is compressed is taken to have some. */
static bool is_empty(const char *cubin, size_t size)
{
	return size >= strlen("\177ELF") && memcmp(cubin, "\177ELF", strlen("\177ELF")) == 0 &&
	       memmem(cubin, size, ".text.", strlen(".text.")) == NULL;
}

static void read_entries(kb_texts *out, const char *at, size_t left, kb_arena *arena)
{
	size_t before = out->count;
	fat_entry entry;

	for (size_t used; left >= sizeof entry; at += used, left -= used) {
		uint64_t flags = le64toh(((fat_entry *)memcpy(&entry, at, sizeof entry))->flags);
		uint32_t number = le32toh(entry.architecture);
		const char *name;

		if (le32toh(entry.header_size) < sizeof entry || le64toh(entry.size) > left ||
		    (used = le32toh(entry.header_size) + le64toh(entry.size)) > left)
			return;
		if (is_empty(at + le32toh(entry.header_size), le64toh(entry.size))) {
			out->count = before;
			return;
		}
		if ((le16toh(entry.kind) != KIND_PTX && le16toh(entry.kind) != KIND_CUBIN) || number < 10 ||
		    number > 999)
			continue;
		name = kb_arena_printf(arena, "%s_%u%s", le16toh(entry.kind) == KIND_PTX ? "compute" : "sm", number,
		                       flags & FOR_ONE_ARCHITECTURE ? "a"
		                       : flags & FOR_ONE_FAMILY     ? "f"
		                                                    : "");
		if (!kb_texts_have(out, name))
			KB_PUSH(arena, out, name);
	}
}

void kb_architectures_read(kb_texts *out, const kb_buf *file, kb_arena *arena)
{
	static const char start[] = {'\x50', '\xed', '\x55', '\xba', 1, 0, sizeof(fat_header), 0};
	const char *at = kb_buf_text(file), *end = at + file->len;
	fat_header header;

	while ((at = memmem(at, (size_t)(end - at), start, sizeof start)) != NULL &&
	       (size_t)(end - at) >= sizeof header) {
		memcpy(&header, at, sizeof header);
		at += sizeof header;
		if (le64toh(header.size) > (size_t)(end - at))
			continue;
		read_entries(out, at, le64toh(header.size), arena);
		at += le64toh(header.size);
	}
}

/* A cubin runs within its major version and PTX on anything later, unless a suffix narrows that. */
static bool runs_on(long here, const char *name)
{
	char *suffix;
	long target = strtol(name + strcspn(name, "0123456789"), &suffix, 10);

	if (*suffix == 'a')
		return here == target;
	return here >= target && ((kb_text_starts(name, "compute_") && *suffix != 'f') || here / 10 == target / 10);
}

kb_status kb_architectures_check(const kb_texts *architectures, const kb_device *device, bool is_rerun, kb_error *err)
{
	const char *here = kb_text_or(device->architecture, "");
	kb_buf named = {0};

	if (architectures->count == 0 || !kb_text_starts(here, "sm_"))
		return KB_OK;
	KB_EACH (name, *architectures)
		if (runs_on(strtol(here + strlen("sm_"), NULL, 10), *name))
			return KB_OK;
	KB_EACH (name, *architectures)
		kb_buf_printf(&named, "%s%s", named.len > 0 ? ", " : "", *name);
	kb_error_format(err, KB_ETOOL, "is built for %.300s, which cannot run on this GPU's %s; %s",
	                kb_buf_text(&named), here,
	                is_rerun ? "--rebuild-for-gpu compiles it for this one instead" : "change its build's flags");
	kb_buf_dispose(&named);
	return KB_ETOOL;
}

kb_status kb_architectures_check_stored(const kb_result *stored, const kb_device *device, kb_error *err)
{
	const kb_traits traits = kb_recipe_traits(&stored->plan.recipe);
	const kb_texts lists[] = {traits.nvcc_flags, stored->plan.recipe.build, traits.build};
	bool is_spelled = false, is_open = false;

	for (size_t i = 0; i < KB_COUNT(lists); i++)
		KB_EACH (word, lists[i]) {
			is_open |= strstr(*word, "native") != NULL || strchr(*word, '$') != NULL;
			KB_EACH (name, stored->architectures)
				is_spelled |= strstr(*word, *name) != NULL;
		}
	return is_spelled && !is_open ? kb_architectures_check(&stored->architectures, device, true, err) : KB_OK;
}
