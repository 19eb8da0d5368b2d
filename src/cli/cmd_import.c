#include "cli/cli.h"

int cmd_import(const cli_args *args)
{
	kb_options options = cli_options(args);
	cli_tally self = {.args = args};
	kb_seckey *key = NULL;
	kb_error err;

	if ((self.status = cli_key_load(&key, args, true)) != EXIT_OK)
		return self.status;
	options.key = key;
	for (int i = 0; i < args->count && !cli_interrupted(); i++) {
		self.input = args->operands[i];
		if (kb_import(self.input, &options, cli_count, &self, &err) != KB_OK)
			cli_count(NULL, &err, &self);
	}
	if (self.passed + self.refused > 1)
		cli_say("%zu imported, %zu refused", self.passed, self.refused);
	kb_seckey_free(key);
	return self.status;
}
