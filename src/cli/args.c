#include "cli/cli.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long returns for an option is its letter, or else FIRST_LONG plus its number. */
enum { FIRST_LONG = 256 };

static const struct {
	const char *name;
	char letter;
	const char *argument, *help;
} options[OPT_COUNT] = {
        [OPT_ID] = {"id", 0, "ID", "the cited id, or at least 32 of its hex digits"},
        [OPT_PUBLIC_KEY] = {"public-key", 'p', "PUB", "the public key's file"},
        [OPT_KEY_TEXT] = {"key", 'P', "BASE64", "the public key itself"},
        [OPT_DEVICE] = {"device", 0, "D", "cpu, cuda or cuda:N"},
        [OPT_ANY_HARDWARE] = {"any-hardware", 0, NULL, "check the output on other hardware, with no timing verdict"},
        [OPT_ALLOW_DIRTY] = {"allow-dirty", 0, NULL, "pack changed and untracked sources as unproven"},
        [OPT_ANONYMOUS] = {"anonymous", 0, NULL, "leave out the git proof, remote address and authors"},
        [OPT_NO_SANDBOX] = {"no-sandbox", 0, NULL, "run the code without bubblewrap, with all your rights"},
        [OPT_STAGE] = {"stage", 0, "DIR", "write an unsigned folder for kbundle pack"},
        [OPT_ATTACH] = {"attach", 0, "FILE", "add a file under data/artifacts/; may be repeated"},
        [OPT_UNENCRYPTED] = {"unencrypted", 'W', NULL, "do not protect the secret key with a password"},
        [OPT_FORCE] = {"force", 'f', NULL, "replace existing key files"},
        [OPT_SECRET_KEY] = {"secret-key", 's', "SEC", "the secret key's file"},
        [OPT_PASSWORD_FILE] = {"password-file", 0, "FILE", "read the key's password from this file"},
        [OPT_OUTPUT] = {"output", 'o', "DIR", "the folder to write, created when missing"},
        [OPT_JSON] = {"json", 0, NULL, "print one JSON object a line"},
};

static int code_of(int option)
{
	return options[option].letter != 0 ? options[option].letter : FIRST_LONG + option;
}

static void print_help(const cli_command *command)
{
	printf("usage: kbundle %s [OPTION]... %s\n%s.\n\n", command->name, command->operands, command->summary);
	for (int i = 0; i < OPT_COUNT; i++) {
		char letter[8] = "    ", form[48];

		if (!(command->options & WITH(i)))
			continue;
		if (options[i].letter != 0)
			snprintf(letter, sizeof letter, "-%c, ", options[i].letter);
		snprintf(form, sizeof form, "%s--%s %s", letter, options[i].name,
		         options[i].argument != NULL ? options[i].argument : "");
		printf("  %-26s%s\n", form, options[i].help);
	}
}

static void fill_tables(struct option *longs, char *shorts, const cli_command *command)
{
	*longs++ = (struct option){"help", no_argument, NULL, 'h'};
	shorts = stpcpy(shorts, ":h");
	for (int i = 0; i < OPT_COUNT; i++) {
		if (!(command->options & WITH(i)))
			continue;
		*longs++ = (struct option){options[i].name, options[i].argument != NULL, NULL, code_of(i)};
		if (options[i].letter != 0)
			*shorts++ = options[i].letter;
		if (options[i].letter != 0 && options[i].argument != NULL)
			*shorts++ = ':';
	}
}

static bool take_option(cli_args *out, const cli_command *command, int code, const char *word)
{
	int i = 0;

	while (i < OPT_COUNT && code_of(i) != code)
		i++;
	if (i == OPT_COUNT) {
		char letter[] = {'-', (char)optopt, '\0'};

		cli_say("%s: %s: %s; see kbundle %s --help", command->name,
		        optopt > 0 && optopt < FIRST_LONG && strncmp(word, "--", 2) != 0 ? letter : word,
		        code == ':' ? "needs a value" : "no such option", command->name);
		return false;
	}
	/* An unset shell variable must not turn a check off, nor a second id hide the first. */
	if (options[i].argument != NULL && (optarg[0] == '\0' || (out->value[i] != NULL && i != OPT_ATTACH))) {
		cli_say("%s: --%s takes one value that is not empty", command->name, options[i].name);
		return false;
	}
	out->value[i] = options[i].argument != NULL ? optarg : "";
	return true;
}

bool cli_parse(cli_args *out, int *status, const cli_command *command, int argc, char **argv)
{
	struct option longs[OPT_COUNT + 2] = {{0}};
	char shorts[2 * OPT_COUNT + 3] = "";
	size_t attached = 0;
	int code;

	*out = (cli_args){.attach = calloc((size_t)argc + 1, sizeof *out->attach)};
	*status = EXIT_UNCHECKED;
	if (out->attach == NULL) {
		cli_say("out of memory");
		return false;
	}
	fill_tables(longs, shorts, command);
	while ((code = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (code == 'h') {
			print_help(command);
			*status = EXIT_OK;
			return false;
		}
		if (!take_option(out, command, code, argv[optind - 1]))
			return false;
		if (code == code_of(OPT_ATTACH))
			out->attach[attached++] = optarg;
	}
	out->operands = argv + optind;
	out->count = argc - optind;
	if (out->count >= command->least && (command->most < 0 || out->count <= command->most))
		return true;
	cli_say("usage: kbundle %s [OPTION]... %s", command->name, command->operands);
	return false;
}

kb_options cli_options(const cli_args *args)
{
	kb_options result = KB_OPTIONS_INIT;

	result.output_folder = args->value[OPT_OUTPUT];
	result.stage_folder = args->value[OPT_STAGE];
	result.device = args->value[OPT_DEVICE];
	result.attach = args->attach;
	result.allow_dirty = args->value[OPT_ALLOW_DIRTY] != NULL;
	result.anonymous = args->value[OPT_ANONYMOUS] != NULL;
	result.no_sandbox = args->value[OPT_NO_SANDBOX] != NULL;
	result.any_hardware = args->value[OPT_ANY_HARDWARE] != NULL;
	result.notify = cli_notify;
	return result;
}
