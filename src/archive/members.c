#include "archive/members.h"

#include "archive/name.h"
#include "base/error.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

kb_status kb_members_check_limits(size_t count, size_t name_bytes, uint64_t bytes, kb_error *err)
{
	if (count > KB_MEMBERS_MAX)
		return kb_fail(err, KB_ELIMIT, "holds more than the limit of %d files and folders", KB_MEMBERS_MAX);
	if (name_bytes > KB_ALL_NAMES_MAX)
		return kb_fail(err, KB_ELIMIT, "its names together are over the limit of %zu MiB",
		               KB_ALL_NAMES_MAX / KB_MIB);
	return bytes > KB_ALL_BYTES_MAX ? kb_fail(err, KB_ELIMIT, "holds more than the limit of 1 TiB") : KB_OK;
}

kb_status kb_visitor_admit(bool *ignored, kb_visitor *visitor, const char *path, bool is_file, uint64_t size,
                           kb_error *err)
{
	*ignored = is_file && kb_name_is_ignored(path);
	if (*ignored && visitor->ignored++ == 0)
		kb_escape(visitor->first_ignored, sizeof visitor->first_ignored, path);
	visitor->name_bytes += strlen(path);
	visitor->bytes += is_file ? size : 0;
	KB_PASS(kb_members_check_limits(++visitor->seen, visitor->name_bytes, visitor->bytes, err));
	return kb_error_blame(kb_name_check(path, err), KB_ECONTENTS, err);
}
