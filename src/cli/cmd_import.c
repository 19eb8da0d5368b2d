#include "cli/cli.h"

typedef struct {
	const cli_args *args;
	const char *input;
	size_t imported, refused;
	int status;
} tally;

static void count(const kb_written *written, const kb_error *error, void *context)
{
	tally *self = context;

	self->imported += error == NULL;
	self->refused += error != NULL;
	self->status = cli_worst(self->status, cli_written(self->args, self->input, written, error));
}

int cmd_import(const cli_args *args)
{
	kb_options options = cli_options(args);
	tally self = {.args = args};
	kb_seckey *key = NULL;
	kb_error err;

	if ((self.status = cli_key_load(&key, args, true)) != EXIT_OK)
		return self.status;
	options.key = key;
	for (int i = 0; i < args->count && !cli_interrupted(); i++) {
		self.input = args->operands[i];
		if (kb_import(self.input, &options, count, &self, &err) != KB_OK)
			count(NULL, &err, &self);
	}
	if (self.imported + self.refused > 1)
		cli_say("%zu imported, %zu refused", self.imported, self.refused);
	kb_seckey_free(key);
	return self.status;
}
