#include "sandbox/remedy.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>

static bool is_set_to(const char *setting, const char *value)
{
	kb_buf path = {0}, text = {0};
	kb_error ignored;
	bool is_so;

	kb_buf_printf(&path, "/proc/sys/%s", setting);
	kb_buf_replace(&path, ".", "/");
	is_so = kb_file_read(&text, kb_buf_text(&path), 4096, &ignored) == KB_OK &&
	        kb_text_equal(kb_buf_text(&text), value);
	kb_buf_dispose(&path);
	kb_buf_dispose(&text);
	return is_so;
}

/* packaging/apparmor/kbundle.in is the same profile, for an installed command. */
static void write_profile(kb_buf *out)
{
	char program[PATH_MAX];
	kb_buf profile = {0};

	kb_buf_printf(&profile, "abi <abi/4.0>, profile kbundle \"%s\" flags=(unconfined) { userns, }",
	              realpath("/proc/self/exe", program) != NULL ? program : "/usr/local/bin/kbundle");
	kb_buf_puts(out, "AppArmor restricts user namespaces, as on Ubuntu 24.04; allow them for kbundle with: echo ");
	kb_text_put_quoted(out, kb_buf_text(&profile));
	kb_buf_puts(out, " | sudo tee /etc/apparmor.d/kbundle && sudo apparmor_parser -r /etc/apparmor.d/kbundle");
	kb_buf_dispose(&profile);
}

void kb_remedy_write(kb_buf *out)
{
	static const struct {
		const char *name, *remedy;
	} switches[] = {{"kernel.unprivileged_userns_clone", "1"},
	                {"user.max_user_namespaces", "15000"},
	                {"user.max_net_namespaces", "15000"}};

	for (size_t i = 0; i < KB_COUNT(switches); i++)
		if (is_set_to(switches[i].name, "0\n")) {
			kb_buf_printf(out, "%s is 0; on the host, have an administrator run: sudo sysctl -w %s=%s",
			              switches[i].name, switches[i].name, switches[i].remedy);
			return;
		}
	if (kb_path_exists("/run/.containerenv"))
		kb_buf_puts(
		        out,
		        "this is a Podman container; start it with --security-opt unmask=ALL --security-opt label=disable");
	else if (kb_path_exists("/.dockerenv"))
		kb_buf_puts(out, "this is a Docker container; start it with --security-opt seccomp=unconfined "
		                 "--security-opt apparmor=unconfined --security-opt systempaths=unconfined");
	else if (is_set_to("kernel.apparmor_restrict_unprivileged_userns", "1\n"))
		write_profile(out);
	else
		kb_buf_puts(out, "allow user namespaces");
}
