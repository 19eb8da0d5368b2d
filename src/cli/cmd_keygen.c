#include "cli/cli.h"

#include <limits.h>

int cmd_keygen(const cli_args *args)
{
	const char *secret = args->value[OPT_SECRET_KEY], *public = args->value[OPT_PUBLIC_KEY];
	bool unencrypted = args->value[OPT_UNENCRYPTED] != NULL;
	cli_password_request request = {.args = args, .is_new = true};
	char default_path[PATH_MAX];
	kb_seckey *key = NULL;
	int status = EXIT_OK;
	kb_error err;

	if (unencrypted && args->value[OPT_PASSWORD_FILE] != NULL) {
		cli_say("keygen: -W makes a key with no password; give either -W or --password-file, not both");
		return EXIT_UNCHECKED;
	}
	if (secret == NULL && !cli_default_key_path(default_path, sizeof default_path)) {
		cli_say("keygen: HOME is not set; name the secret key's file with -s");
		return EXIT_UNCHECKED;
	}
	secret = secret != NULL ? secret : default_path;
	public = public != NULL ? public : "minisign.pub";
	if (kb_seckey_generate(&key, &err) != KB_OK ||
	    kb_seckey_save(key, secret, public, args->value[OPT_FORCE] != NULL, unencrypted ? NULL : cli_password,
	                   &request, &err) != KB_OK) {
		status = cli_fail(&err);
	} else {
		cli_say("the secret key is in %s; keep it to yourself", secret);
		cli_say("the public key is in %s; others verify with -p and that file, or with -P %s", public,
		        kb_pubkey_base64(kb_seckey_public(key)));
	}
	kb_seckey_free(key);
	return status;
}
