#include "cli/cli.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long returns for an option is its letter, or else FIRST_LONG plus its number. */
enum { FIRST_LONG = 256 };

static const struct { // NOLINT(clang-analyzer-optin.performance.Padding): the order is for reading
	const char *name;
	char letter;
	const char *argument, *help;
	enum { SINGLE, REPEATED, SETTING } kind; /* a setting has the name of its key in a spec */
} options[OPT_COUNT] = {
        [OPT_ID] = {"id", 0, "ID", "the cited id, or at least 32 of its hex digits", SINGLE},
        [OPT_PUBLIC_KEY] = {"public-key", 'p', "PUB", "the public key's file", SINGLE},
        [OPT_KEY_TEXT] = {"key", 'P', "BASE64", "the public key itself", SINGLE},
        [OPT_SSH_SIGNATURE] = {"ssh-signature", 0, "FILE", "the author's SSH signature of the bundle, NAME.sig",
                               SINGLE},
        [OPT_SSH_KEYS] = {"ssh-keys", 0, "KEYS", "the author's SSH public keys, or an allowed_signers file", SINGLE},
        [OPT_TIMESTAMP] = {"timestamp", 0, "FILE", "an RFC 3161 time stamp of the bundle, NAME.tsr", SINGLE},
        [OPT_TIMESTAMP_CA] = {"timestamp-ca", 0, "PEM", "the certificates of the authorities that you trust", SINGLE},
        [OPT_SSH] = {"ssh", 0, "KEY", "write NAME.sig with this SSH key, such as ~/.ssh/id_ed25519", SINGLE},
        [OPT_TIMESTAMP_REQUEST] = {"timestamp-request", 0, NULL,
                                   "write NAME.tsq, and print the line that gets NAME.tsr", SINGLE},
        [OPT_AUTHORITY] = {"url", 0, "URL", "the time stamp authority; by default DigiCert's", SINGLE},
        [OPT_REPO] = {"repo", 0, "CLONE", "a git clone with the sources; may be repeated", REPEATED},
        [OPT_ONLY] = {"only", 0, "PATTERN",
                      "pick problems, cases or members, such as level1/12 or '*ReLU*'; may be repeated", REPEATED},
        [OPT_BENCHMARK] = {"benchmark", 0, "FILE", "the source of the program to time", SINGLE},
        [OPT_SAMPLE] = {"sample", 0, "FILE", "what the program printed or wrote, from which the format is proposed",
                        SINGLE},
        [OPT_CANDIDATE] = {"candidate", 0, "FILE", "check and time the ModelNew of this file", SINGLE},
        [OPT_INCLUDE] = {"include", 0, "PATH", "another source file or folder; may be repeated", REPEATED},
        [OPT_COMPILE] = {"compile", 0, NULL, "use torch.compile, by default with Inductor", SINGLE},
        [OPT_BACKEND] = {"backend", 0, "NAME", "use torch.compile with this backend", SETTING},
        [OPT_MODE] = {"mode", 0, "NAME", "use torch.compile in this mode", SETTING},
        [OPT_DTYPE] = {"dtype", 0, "TYPE", "fp32, fp16, bf16, fp8_e4m3 or fp8_e5m2", SETTING},
        [OPT_PASS] = {"pass", 0, "WHICH", "what to time: forward, backward or forward-backward", SETTING},
        [OPT_CHECK] = {"check", 0, NULL, "check a compiled Model against the eager one", SETTING},
        [OPT_IN_PLACE] = {"in-place", 0, NULL, "the model overwrites its inputs; restore them before each call",
                          SETTING},
        [OPT_PROTOCOL] = {"protocol", 0, "NAME", "kernelbench-2025-07, kernelbench-2025-12 or a JSON file", SINGLE},
        [OPT_METHOD] = {"method", 0, "N",
                        "the timing method: 3 renews the inputs, 1 repeats them, 2 is 1 without launch latency",
                        SETTING},
        [OPT_LAUNCHES] = {"launches", 0, "N", "how many fresh processes to time the code in", SETTING},
        [OPT_WARMUP] = {"warmup", 0, "N", "untimed calls in each launch", SETTING},
        [OPT_SAMPLES] = {"samples", 0, "N", "timed calls in each launch", SETTING},
        [OPT_MARGIN] = {"margin", 0, "X", "the difference that still counts as reproduced; 0.05 is 5%", SETTING},
        [OPT_ATOL] = {"atol", 0, "X", "the absolute tolerance", SETTING},
        [OPT_RTOL] = {"rtol", 0, "X", "the relative tolerance", SETTING},
        [OPT_TF32] = {"tf32", 0, "WHERE", "where TF32 is allowed: none, cudnn, matmul or all", SETTING},
        [OPT_SEED] = {"seed", 0, "N", "the seed of the inputs", SETTING},
        [OPT_TIMEOUT] = {"timeout", 0, "SECONDS", "the time limit for each build step and launch", SETTING},
        [OPT_MAX_MEMORY] = {"max-memory", 0, "SIZE", "the memory limit for the code, such as 16G", SINGLE},
        [OPT_MAX_OUTPUT] = {"max-output", 0, "SIZE", "the limit on what one build step or launch prints", SINGLE},
        [OPT_MAX_SCRATCH] = {"max-scratch", 0, "SIZE", "the disk limit for sources, tensors and builds", SINGLE},
        [OPT_PYTHON] = {"python", 0, "PATH", "the interpreter for the code, or its environment's folder", SINGLE},
        [OPT_ENV] = {"env", 0, "DIR", "use the compilers and Python that kbundle env made in this folder", SINGLE},
        [OPT_CREATE] = {"create", 0, NULL, "install the environment too, which needs the network", SINGLE},
        [OPT_ALLOW_CHANNEL] = {"allow-channel", 0, "NAME", "a further conda channel to install from; may be repeated",
                               REPEATED},
        [OPT_HUB_CACHE] = {"hub-cache", 0, "DIR", "let the code read this Hugging Face model cache", SINGLE},
        [OPT_BY_REFERENCE] = {"by-reference", 0, NULL, "leave the sources out, and state their commit and digests",
                              SINGLE},
        [OPT_DEVICE] = {"device", 0, "D", "cpu, cuda or cuda:N", SINGLE},
        [OPT_BUILD_ONLY] = {"build-only", 0, NULL, "build and pack with no timing, which needs no GPU", SINGLE},
        [OPT_ARCH] = {"arch", 0, "SM", "with --build-only: the GPU's architecture, such as sm_90", SINGLE},
        [OPT_MOUNT] = {"mount", 0, "DIR", "let the code read this folder; may be repeated", REPEATED},
        [OPT_IMAGE] = {"image", 0, "DIGEST", "record the digest of the container image that this runs in", SINGLE},
        [OPT_ANY_HARDWARE] = {"any-hardware", 0, NULL, "run on other hardware, with no timing verdict", SINGLE},
        [OPT_REBUILD_FOR_GPU] = {"rebuild-for-gpu", 0, NULL,
                                 "--any-hardware, with the code compiled for this GPU's architecture", SINGLE},
        [OPT_ALLOW_DIRTY] = {"allow-dirty", 0, NULL, "pack changed and untracked sources as unproven", SINGLE},
        [OPT_ANONYMOUS] = {"anonymous", 0, NULL, "leave out the git proof, remote address and authors", SINGLE},
        [OPT_NO_SANDBOX] = {"no-sandbox", 0, NULL, "run the code without bubblewrap, with all your rights", SINGLE},
        [OPT_STAGE] = {"stage", 0, "DIR", "write an unsigned folder for kbundle pack", SINGLE},
        [OPT_ATTACH] = {"attach", 0, "FILE", "add a file under data/artifacts/; may be repeated", REPEATED},
        [OPT_COMPRESS] = {"compress", 0, "NAME", "zstd or gzip; the id stays the same", SINGLE},
        [OPT_CLAIMS] = {"claims", 0, "FILE", "the paper's title, authors and claims, as JSON", SINGLE},
        [OPT_MEMBERS] = {"members", 0, NULL, "write a collection's members as bundles", SINGLE},
        [OPT_CLAIM] = {"claim", 0, "LABEL", "rerun only the collection's claims with this label", SINGLE},
        [OPT_BUDGET] = {"budget", 0, "TIME", "start only the collection's tasks that fit this time, such as 90m",
                        SINGLE},
        [OPT_SLURM] = {"slurm", 0, NULL, "submit a collection's rerun as a job array", SINGLE},
        [OPT_SBATCH] = {"sbatch", 0, "OPTION", "one option for sbatch, such as --gpus=1; may be repeated", REPEATED},
        [OPT_PART] = {"part", 0, "N", "run task N of a collection's rerun; --slurm passes this itself", SINGLE},
        [OPT_WHERE] = {"where", 0, "KEY=GLOB", "pick runs by an axis, device, status and so on; may be repeated",
                       REPEATED},
        [OPT_FORMAT] = {"format", 0, "NAME", "one of the formats named above; the first is the default", SINGLE},
        [OPT_DOI] = {"doi", 0, "DOI", "the DOI of the deposited file", SINGLE},
        [OPT_URL] = {"url", 0, "URL", "where the file can be fetched", SINGLE},
        [OPT_KBUNDLE_URL] = {"kbundle-url", 0, "URL", "for the appendix, where readers get kbundle itself", SINGLE},
        [OPT_UNENCRYPTED] = {"unencrypted", 'W', NULL, "do not protect the secret key with a password", SINGLE},
        [OPT_FORCE] = {"force", 'f', NULL, "replace existing files", SINGLE},
        [OPT_SECRET_KEY] = {"secret-key", 's', "SEC", "the secret key's file", SINGLE},
        [OPT_PASSWORD_FILE] = {"password-file", 0, "FILE", "read the key's password from this file", SINGLE},
        [OPT_OUTPUT] = {"output", 'o', "DIR", "the folder to write, created when missing", SINGLE},
        [OPT_FILE] = {"output", 'o', "FILE", "the file to write", SINGLE},
        [OPT_JSON] = {"json", 0, NULL, "print one JSON object a line", SINGLE},
};

static int code_of(int option)
{
	return options[option].letter != 0 ? options[option].letter : FIRST_LONG + option;
}

static bool is_among(int option, const cli_option *list)
{
	for (; list != NULL && *list != OPT_COUNT; list++)
		if ((int)*list == option)
			return true;
	return false;
}

static void print_help(const cli_command *command)
{
	printf("usage: kbundle %s [OPTION]... %s\n%s.\n\n", command->name, command->operands, command->summary);
	for (int i = 0; i < OPT_COUNT; i++) {
		char letter[8] = "    ", form[48];

		if (!is_among(i, command->options))
			continue;
		if (options[i].letter != 0)
			snprintf(letter, sizeof letter, "-%c, ", options[i].letter);
		snprintf(form, sizeof form, "%s--%s %s", letter, options[i].name,
		         options[i].argument != NULL ? options[i].argument : "");
		printf("  %-26s%s\n", form, options[i].help);
	}
}

/*
 * getopt_long takes any unique start of a name, so a new option could make a script's abbreviation ambiguous. Those
 * that the first release lacks therefore exist only when they are spelled out. Add each new option to this list.
 */
static bool is_offered(int option, char **argv)
{
	size_t len = strlen(options[option].name);

	if (!is_among(option,
	              CLI_OPTIONS(OPT_ALLOW_CHANNEL, OPT_BENCHMARK, OPT_CREATE, OPT_ENV, OPT_KBUNDLE_URL, OPT_PASS,
	                          OPT_REBUILD_FOR_GPU, OPT_SAMPLE, OPT_SSH, OPT_SSH_KEYS, OPT_SSH_SIGNATURE,
	                          OPT_TIMESTAMP, OPT_TIMESTAMP_CA, OPT_TIMESTAMP_REQUEST, OPT_AUTHORITY)))
		return true;
	for (; *argv != NULL; argv++)
		if (strncmp(*argv, "--", 2) == 0 && strcspn(*argv + 2, "=") == len &&
		    strncmp(*argv + 2, options[option].name, len) == 0)
			return true;
	return false;
}

static void fill_tables(struct option *longs, char *shorts, const cli_command *command, char **argv)
{
	*longs++ = (struct option){"help", no_argument, NULL, 'h'};
	shorts = stpcpy(shorts, ":h");
	for (int i = 0; i < OPT_COUNT; i++) {
		if (!is_among(i, command->options) || !is_offered(i, argv))
			continue;
		*longs++ = (struct option){options[i].name, options[i].argument != NULL, NULL, code_of(i)};
		if (options[i].letter != 0)
			*shorts++ = options[i].letter;
		if (options[i].letter != 0 && options[i].argument != NULL)
			*shorts++ = ':';
	}
}

static bool add_to_list(cli_args *out, int option, int argc)
{
	const char **list = out->list[option];

	if (list == NULL && (list = out->list[option] = calloc((size_t)argc, sizeof *list)) == NULL) {
		cli_say("out of memory");
		return false;
	}
	while (*list != NULL)
		list++;
	*list = optarg;
	return true;
}

static bool take_option(cli_args *out, const cli_command *command, int code, const char *word, int argc)
{
	int i = 0;

	while (i < OPT_COUNT && (code_of(i) != code || !is_among(i, command->options)))
		i++;
	if (i == OPT_COUNT) {
		char letter[] = {'-', (char)optopt, '\0'};

		cli_say("%s: %s: %s; see kbundle %s --help", command->name,
		        optopt > 0 && optopt < FIRST_LONG && strncmp(word, "--", 2) != 0 ? letter : word,
		        code == ':' ? "needs a value" : "no such option", command->name);
		return false;
	}
	/* Otherwise an unset shell variable could turn a check off, and a second id could hide the first. */
	if (options[i].argument != NULL &&
	    (optarg[0] == '\0' || (out->value[i] != NULL && options[i].kind != REPEATED))) {
		cli_say("%s: --%s takes one value that is not empty", command->name, options[i].name);
		return false;
	}
	out->value[i] = options[i].argument != NULL ? optarg : "";
	return options[i].kind != REPEATED || add_to_list(out, i, argc);
}

static void gather_settings(cli_args *args)
{
	const char **pair = args->settings;

	if (args->value[OPT_COMPILE] != NULL && args->value[OPT_BACKEND] == NULL)
		args->value[OPT_BACKEND] = "inductor";
	for (int i = 0; i < OPT_COUNT; i++)
		if (options[i].kind == SETTING && args->value[i] != NULL) {
			*pair++ = i == OPT_IN_PLACE ? "inPlace" : options[i].name;
			*pair++ = options[i].argument != NULL ? args->value[i] : "true";
		}
}

static void gather_secrets(cli_args *args)
{
	const char **secret = args->secrets;

	if (cli_default_key_path(args->default_key, sizeof args->default_key))
		*secret++ = args->default_key;
	if (args->value[OPT_SECRET_KEY] != NULL)
		*secret++ = args->value[OPT_SECRET_KEY];
	*secret = args->value[OPT_PASSWORD_FILE];
}

bool cli_parse(cli_args *out, int *status, const cli_command *command, int argc, char **argv)
{
	struct option longs[OPT_COUNT + 2] = {{0}};
	char shorts[2 * OPT_COUNT + 3] = "";
	int code;

	*out = (cli_args){0};
	*status = EXIT_UNCHECKED;
	fill_tables(longs, shorts, command, argv);
	while ((code = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (code == 'h') {
			print_help(command);
			*status = EXIT_OK;
			return false;
		}
		if (!take_option(out, command, code, argv[optind - 1], argc))
			return false;
	}
	gather_settings(out);
	gather_secrets(out);
	out->operands = argv + optind;
	out->count = argc - optind;
	if (out->count >= command->least && (command->most < 0 || out->count <= command->most))
		return true;
	cli_say("usage: kbundle %s [OPTION]... %s", command->name, command->operands);
	return false;
}

void cli_args_dispose(cli_args *args)
{
	for (int i = 0; i < OPT_COUNT; i++)
		free((void *)args->list[i]);
}

void cli_args_repeat(const cli_args *args, const cli_option *left_out, void (*word)(const char *text, void *context),
                     void *context)
{
	char name[32];

	for (int i = 0; i < OPT_COUNT; i++) {
		const char *const one[] = {args->value[i], NULL};

		snprintf(name, sizeof name, "--%s", options[i].name);
		for (const char *const *value = args->list[i] != NULL ? args->list[i] : one;
		     !is_among(i, left_out) && *value != NULL; value++) {
			word(name, context);
			if (options[i].argument != NULL)
				word(*value, context);
		}
	}
}

kb_options cli_options(const cli_args *args)
{
	kb_options result = KB_OPTIONS_INIT;

	result.output_folder = args->value[OPT_OUTPUT];
	result.stage_folder = args->value[OPT_STAGE];
	result.device = args->value[OPT_DEVICE];
	result.attach = args->list[OPT_ATTACH];
	result.settings = args->settings;
	result.protocol = args->value[OPT_PROTOCOL];
	result.only = args->list[OPT_ONLY];
	result.clones = args->list[OPT_REPO];
	result.include = args->list[OPT_INCLUDE];
	result.candidate = args->value[OPT_CANDIDATE];
	result.python = args->value[OPT_PYTHON];
	result.hub_cache = args->value[OPT_HUB_CACHE];
	result.by_reference = args->value[OPT_BY_REFERENCE] != NULL;
	result.allow_dirty = args->value[OPT_ALLOW_DIRTY] != NULL;
	result.anonymous = args->value[OPT_ANONYMOUS] != NULL;
	result.no_sandbox = args->value[OPT_NO_SANDBOX] != NULL;
	result.any_hardware = args->value[OPT_ANY_HARDWARE] != NULL;
	result.build_only = args->value[OPT_BUILD_ONLY] != NULL;
	result.architecture = args->value[OPT_ARCH];
	result.mounts = args->list[OPT_MOUNT];
	result.image = args->value[OPT_IMAGE];
	result.max_memory = args->value[OPT_MAX_MEMORY];
	result.max_output = args->value[OPT_MAX_OUTPUT];
	result.max_scratch = args->value[OPT_MAX_SCRATCH];
	result.secrets = args->secrets;
	result.compression = args->value[OPT_COMPRESS];
	result.claims = args->value[OPT_CLAIMS];
	result.where = args->list[OPT_WHERE];
	result.format = args->value[OPT_FORMAT];
	result.doi = args->value[OPT_DOI];
	result.url = args->value[OPT_URL];
	result.kbundle_url = args->value[OPT_KBUNDLE_URL];
	result.label = args->value[OPT_CLAIM];
	result.budget = args->value[OPT_BUDGET];
	result.sbatch = args->list[OPT_SBATCH];
	result.sample = args->value[OPT_SAMPLE];
	result.benchmark = args->value[OPT_BENCHMARK];
	result.force = args->value[OPT_FORCE] != NULL;
	result.env = args->value[OPT_ENV];
	result.create = args->value[OPT_CREATE] != NULL;
	result.channels = args->list[OPT_ALLOW_CHANNEL];
	result.rebuild_for_gpu = args->value[OPT_REBUILD_FOR_GPU] != NULL;
	result.notify = cli_notify;
	result.progress = cli_progress;
	return result;
}
