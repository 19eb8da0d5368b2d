#include "archive/decompress.h"
#include "archive/layout.h"
#include "archive/name.h"
#include "archive/tar.h"
#include "base/error.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC_OFFSET = 257 };

typedef struct {
	struct archive *archive;
	kb_source input;
	kb_cursor file; /* the input of a plain tar file on disk, in which members can be passed over */
	bool is_plain;
	kb_error input_error; /* libarchive would flatten its status */
	uint64_t total;       /* the bytes read so far */
	uint64_t content_end; /* where the last byte that is not zero ends */
	bool has_magic, has_utf8;
	char top[NAME_MAX + 2]; /* with its slash; empty until the first file */
	kb_list folders;
	uint8_t buffer[KB_CHUNK];
} reader;

bool kb_tar_sniff(const void *data, size_t len)
{
	return kb_is_compressed(data, len) ||
	       (len >= MAGIC_OFFSET + 5 && memcmp((const char *)data + MAGIC_OFFSET, "ustar", 5) == 0);
}

static la_ssize_t supply(struct archive *archive, void *context, const void **data)
{
	reader *in = context;
	size_t got, end;

	(void)archive;
	*data = in->buffer;
	if (in->input_error.status != KB_OK ||
	    kb_source_fill(in->buffer, &got, sizeof in->buffer, in->input, &in->input_error) != KB_OK)
		return -1;
	if (in->total == 0)
		in->has_magic = kb_tar_sniff(in->buffer, got);
	for (end = got; end > 0 && in->buffer[end - 1] == 0;)
		end--;
	if (end > 0)
		in->content_end = in->total + end;
	in->total += got;
	return (la_ssize_t)got;
}

static la_int64_t pass_over(struct archive *archive, void *context, la_int64_t wanted)
{
	reader *in = context;
	uint64_t left = in->file.end - in->file.at, step = (uint64_t)wanted < left ? (uint64_t)wanted : left;

	(void)archive;
	in->file.at += step;
	in->total += step;
	return (la_int64_t)step;
}

static kb_status broken(reader *in, kb_error *err)
{
	const char *cause = archive_error_string(in->archive);

	if (in->input_error.status != KB_OK) {
		*err = in->input_error;
		return err->status;
	}
	if (!in->has_magic && in->top[0] == '\0')
		return kb_fail(err, KB_EINPUT, "is %s; a bundle is a tar file (plain, gzip, zstd or xz) or its folder",
		               in->total == 0 ? "empty" : "not a bundle");
	return kb_fail(err, KB_ECONTENTS, "the tar file is damaged or truncated (%s); get a fresh copy",
	               cause != NULL ? cause : "it ends early");
}

static kb_status read_member(void *data, size_t *got, size_t size, void *context, kb_error *err)
{
	reader *in = context;
	la_ssize_t len = archive_read_data(in->archive, data, size);

	if (len < 0)
		return broken(in, err);
	*got = (size_t)len;
	return KB_OK;
}

static const char *without_dots(const char *name)
{
	while (kb_text_starts(name, "./"))
		name += 2;
	return name;
}

/* `tar -C NAME .` makes "." the top folder. The second test keeps a bundle that is called "data" apart. */
static bool top_is_dot(const char *name)
{
	const char *path = without_dots(name), *below;

	if (path == name)
		return false;
	if (!kb_text_starts(path, KB_PAYLOAD))
		return kb_tag_index(path) < KB_TAG_COUNT || (strchr(path, '/') == NULL && kb_name_is_of_windows(path));
	below = path + strlen(KB_PAYLOAD);
	return kb_tag_index(below) == KB_TAG_COUNT && !kb_text_starts(below, KB_PAYLOAD);
}

/* The first file names the top folder. Returns the rest of `name`, or NULL if it lies outside. */
static const char *below_top(reader *in, const char *name)
{
	const char *path = without_dots(name);
	size_t len = strcspn(path, "/");

	if (in->top[0] == '\0' && top_is_dot(name))
		snprintf(in->top, sizeof in->top, "./");
	else if (in->top[0] == '\0' && path[len] == '/')
		snprintf(in->top, sizeof in->top, "%.*s/", (int)len, path);
	if (kb_text_equal(in->top, "./"))
		return path;
	return in->top[0] != '\0' && kb_text_starts(path, in->top) ? path + strlen(in->top) : NULL;
}

static kb_status outside(const char *name, kb_error *err)
{
	return kb_fail(err, KB_ECONTENTS, "%s: lies outside the bundle's one top folder", name);
}

static kb_status read_folder(reader *in, kb_visitor *visitor, const char *name, kb_error *err)
{
	char path[PATH_MAX];
	size_t len;
	bool ignored;

	KB_PASS(kb_path_join(path, "", without_dots(name), err));
	len = strlen(path);
	if (len > 1 && path[len - 1] == '/')
		path[len - 1] = '\0';
	if (len == 0 || kb_text_equal(path, "."))
		return KB_OK;
	KB_PASS(kb_visitor_admit(&ignored, visitor, path, false, 0, err));
	/* The top folder may not be known yet, so note each different first part for later. */
	len = strcspn(path, "/");
	snprintf(path + len, sizeof path - len, "/");
	if (in->folders.count < 2 && !kb_list_has(&in->folders, path))
		kb_list_add(&in->folders, path);
	return kb_list_check(&in->folders, err);
}

/* A sparse file that is one hole looks regular, but does not take up its size. */
static kb_status visit_file(reader *in, kb_visitor *visitor, kb_member member, kb_error *err)
{
	uint64_t start = (uint64_t)archive_filter_bytes(in->archive, 0);
	const kb_cursor place = {in->file.fd, start, start + member.size};

	member.place = in->is_plain ? &place : NULL;
	KB_PASS(visitor->visit(&member, visitor->context, err));
	if (archive_read_data_skip(in->archive) != ARCHIVE_OK)
		return broken(in, err);
	if ((uint64_t)archive_filter_bytes(in->archive, 0) != start + kb_tar_padded(member.size))
		return kb_fail(err, KB_ECONTENTS, "%s: is a sparse file", member.path);
	return KB_OK;
}

static kb_status read_entry(reader *in, kb_visitor *visitor, struct archive_entry *entry, kb_error *err)
{
	const char *name = archive_entry_pathname(entry);
	kb_member member = {.size = (uint64_t)archive_entry_size(entry), .source = {read_member, in}};
	bool ignored;

	if (name == NULL || archive_entry_size(entry) < 0)
		return broken(in, err);
	if (archive_entry_hardlink(entry) != NULL || archive_entry_filetype(entry) == AE_IFLNK)
		return kb_fail(err, KB_ECONTENTS, "%s: is a link", name);
	if (archive_entry_filetype(entry) == AE_IFDIR)
		return read_folder(in, visitor, name, err);
	if (archive_entry_filetype(entry) != AE_IFREG)
		return kb_fail(err, KB_ECONTENTS, "%s: is a special file", name);
	if (archive_entry_sparse_count(entry) > 0)
		return kb_fail(err, KB_ECONTENTS, "%s: is a sparse file", name);
	KB_PASS(kb_visitor_admit(&ignored, visitor, without_dots(name), true, member.size, err));
	if (ignored)
		return KB_OK;
	if ((member.path = below_top(in, name)) == NULL)
		return outside(name, err);
	return visit_file(in, visitor, member, err);
}

/* libarchive stops at the first zero block or at the end of its input, and never looks further. */
static kb_status check_end(reader *in, kb_error *err)
{
	uint64_t end = (uint64_t)archive_read_header_position(in->archive);
	const void *data;
	la_ssize_t got = 1;

	while (got > 0 && in->content_end <= end)
		got = supply(in->archive, in, &data);
	if (got < 0 || !(in->has_magic || in->top[0] != '\0'))
		return broken(in, err);
	if (in->content_end <= end && in->total < end + KB_TAR_END)
		return kb_fail(err, KB_ECONTENTS, "the tar file is truncated; get a fresh copy");
	if (in->content_end > end || in->total % KB_TAR_BLOCK != 0)
		return kb_fail(err, KB_ECONTENTS, "the tar file has bytes after its end; get a fresh copy");
	for (size_t i = 0; i < in->folders.count && in->top[0] != '\0'; i++)
		if (!kb_text_equal(in->folders.items[i], kb_text_equal(in->top, "./") ? KB_PAYLOAD : in->top))
			return outside(in->folders.items[i], err);
	return KB_OK;
}

/* glibc 2.17 has no C.UTF-8. libarchive then warns of a name that is not ASCII, and leaves its bytes as they are. */
static int next_header(reader *in, struct archive_entry **entry)
{
	int code = archive_read_next_header(in->archive, entry);
	char composed[PATH_MAX];

	if (code != ARCHIVE_WARN || in->has_utf8 || archive_entry_pathname(*entry) == NULL ||
	    strstr(kb_text_or(archive_error_string(in->archive), ""), "can't be converted") == NULL)
		return code;
	if (kb_name_compose(composed, archive_entry_pathname(*entry)) == composed)
		archive_entry_copy_pathname(*entry, composed);
	return ARCHIVE_OK;
}

static kb_status read_entries(reader *in, kb_visitor *visitor, kb_error *err)
{
	struct archive_entry *entry;
	int code;

	if (archive_read_support_format_tar(in->archive) != ARCHIVE_OK ||
	    archive_read_open2(in->archive, in, NULL, supply, in->is_plain ? pass_over : NULL, NULL) != ARCHIVE_OK)
		return broken(in, err);
	while ((code = next_header(in, &entry)) == ARCHIVE_OK)
		KB_PASS(read_entry(in, visitor, entry, err));
	if (code == ARCHIVE_WARN && !in->has_utf8)
		return kb_fail(err, KB_ETOOL, "a name needs the C.UTF-8 locale; install it, or unpack with tar first");
	return code == ARCHIVE_EOF ? check_end(in, err) : broken(in, err);
}

static bool is_plain_file(kb_cursor *out, int fd)
{
	char start[8];
	struct stat info;

	if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode) || pread(fd, start, sizeof start, 0) != sizeof start)
		return false;
	*out = (kb_cursor){fd, 0, (uint64_t)info.st_size};
	return !kb_is_compressed(start, sizeof start);
}

/* libarchive converts pax names to the thread's locale. This one lasts, since loading it takes a while. */
static locale_t utf8_locale(void)
{
	static _Atomic(locale_t) shared;
	locale_t none = (locale_t)0, own = shared == none ? newlocale(LC_CTYPE_MASK, "C.UTF-8", none) : none;

	if (own != none && !atomic_compare_exchange_strong(&shared, &none, own))
		freelocale(own);
	return shared;
}

kb_status kb_tar_walk(kb_visitor *visitor, int fd, kb_error *err)
{
	locale_t utf8 = utf8_locale();
	reader in = {0};
	kb_decoder *decoder = NULL;
	locale_t previous;
	kb_status rc;

	/* Without that locale this changes nothing. */
	previous = uselocale(utf8);
	in.has_utf8 = utf8 != (locale_t)0;
	in.input = kb_source_at(&in.file);
	if (!(in.is_plain = is_plain_file(&in.file, fd)))
		KB_TRY(kb_decoder_open(&decoder, &in.input, kb_source_fd(&fd), err));
	in.archive = archive_read_new();
	rc = in.archive != NULL ? read_entries(&in, visitor, err) : kb_fail_memory(err);
done:
	archive_read_free(in.archive);
	kb_list_dispose(&in.folders);
	kb_decoder_free(decoder);
	uselocale(previous);
	return rc;
}
