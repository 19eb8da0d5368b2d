#include "cli/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static bool single_use;

static kb_status refuse(kb_error *err, const char *message)
{
	err->status = KB_EINPUT;
	snprintf(err->message, sizeof err->message, "%s", message);
	return KB_EINPUT;
}

static kb_status ask(char *out, size_t size, const char *prompt, kb_error *err)
{
	struct termios normal, silent;
	ssize_t len;

	if (tcgetattr(STDIN_FILENO, &normal) != 0)
		return refuse(err, "a password is needed and there is no terminal; give it with --password-file FILE");
	silent = normal;
	silent.c_lflag = (normal.c_lflag & ~(tcflag_t)ECHO) | ECHONL | ICANON;
	tcsetattr(STDIN_FILENO, TCSANOW, &silent);
	fputs(prompt, stderr);
	/* A terminal hands over one line at a time. */
	len = read(STDIN_FILENO, out, size - 1);
	tcsetattr(STDIN_FILENO, TCSANOW, &normal);
	if (len <= 0 || out[len - 1] != '\n') {
		tcflush(STDIN_FILENO, TCIFLUSH);
		return refuse(err, "no password was entered, or it is too long; try again");
	}
	out[len - 1] = '\0';
	return KB_OK;
}

static kb_status confirm(const char *password, kb_error *err)
{
	char again[1024];
	kb_status rc = ask(again, sizeof again, "Password (one more time): ", err);

	if (rc == KB_OK && strcmp(password, again) != 0)
		rc = refuse(err, "the two passwords differ; try again");
	explicit_bzero(again, sizeof again);
	return rc;
}

kb_status cli_password(char *out, size_t size, void *context, kb_error *err)
{
	const cli_password_request *request = context;
	const char *file = request->args->value[OPT_PASSWORD_FILE];
	kb_status rc =
	        file != NULL ? kb_password_from_file(out, size, (void *)file, err) : ask(out, size, "Password: ", err);

	if (rc != KB_OK || !request->is_new)
		return rc;
	if (out[0] == '\0')
		return refuse(err, "the password is empty; use -W for a key without one");
	return file != NULL ? KB_OK : confirm(out, err);
}

bool cli_default_key_path(char *out, size_t size)
{
	const char *folder = getenv("MINISIGN_CONFIG_DIR"), *home = getenv("HOME");

	if (folder != NULL && folder[0] != '\0')
		return snprintf(out, size, "%s/minisign.key", folder) < (int)size;
	return home != NULL && home[0] != '\0' && snprintf(out, size, "%s/.minisign/minisign.key", home) < (int)size;
}

int cli_key_load(kb_seckey **out, const cli_args *args, bool use_default)
{
	cli_password_request request = {.args = args};
	const char *path = args->value[OPT_SECRET_KEY];
	char default_path[PATH_MAX];
	struct stat info;
	kb_error err;

	if (path == NULL && use_default && cli_default_key_path(default_path, sizeof default_path) &&
	    lstat(default_path, &info) == 0) {
		path = default_path;
		cli_say("signing with %s%s", path,
		        args->value[OPT_ANONYMOUS] != NULL ? ", which may reveal who you are" : "");
	}
	if (path != NULL)
		return kb_seckey_load(out, path, cli_password, &request, &err) == KB_OK ? EXIT_OK : cli_fail(&err);
	single_use = true;
	return kb_seckey_generate(out, &err) == KB_OK ? EXIT_OK : cli_fail(&err);
}

void cli_key_explain(void)
{
	if (single_use)
		cli_say("signed with a single-use key, so cite the id; to sign as yourself use kbundle keygen and -s");
	single_use = false;
}
