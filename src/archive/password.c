#include "base/error.h"
#include "base/file.h"

#include <stdio.h>
#include <string.h>

kb_status kb_password_from_file(char *out, size_t size, void *context, kb_error *err)
{
	const char *path = context;
	kb_buf text = {0};
	kb_status rc;
	size_t len;

	KB_TRY(kb_text_load(&text, path, 65536, err));
	len = strcspn(text.data, "\n");
	if (len >= size)
		KB_TRY(kb_fail(err, KB_EINPUT, "%s: the password is longer than %zu bytes", path, size - 1));
	snprintf(out, size, "%.*s", (int)len, text.data);
done:
	kb_buf_dispose(&text);
	return rc;
}
