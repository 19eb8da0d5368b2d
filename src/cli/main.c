#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIGNING OPT_SECRET_KEY, OPT_PASSWORD_FILE, OPT_OUTPUT
#define ID_OR_KEY OPT_ID, OPT_PUBLIC_KEY, OPT_KEY_TEXT
#define VOUCHING ID_OR_KEY, OPT_SSH_SIGNATURE, OPT_SSH_KEYS
#define TRUST VOUCHING, OPT_JSON
#define PICKING OPT_ONLY, OPT_WHERE
#define DOCUMENT VOUCHING, OPT_FILE, OPT_FORCE
#define REVIEW OPT_ONLY, OPT_CLAIM, OPT_BUDGET, OPT_SLURM, OPT_SBATCH, OPT_PART
#define COUNTS OPT_PROTOCOL, OPT_LAUNCHES, OPT_WARMUP, OPT_SAMPLES
#define LIMITS OPT_TIMEOUT, OPT_MAX_MEMORY, OPT_MAX_OUTPUT, OPT_MAX_SCRATCH
#define BUILDING OPT_NO_SANDBOX, OPT_PYTHON, OPT_ENV, OPT_REPO, OPT_MOUNT, LIMITS
#define TIMING BUILDING, OPT_DEVICE, OPT_HUB_CACHE, OPT_IMAGE, COUNTS, SIGNING
#define PROBLEMS OPT_ONLY, OPT_BY_REFERENCE, OPT_DTYPE, OPT_SEED, OPT_MARGIN
#define TORCH \
	OPT_CANDIDATE, OPT_INCLUDE, OPT_COMPILE, OPT_BACKEND, OPT_MODE, OPT_CHECK, OPT_ATOL, OPT_RTOL, OPT_TF32, \
	        OPT_IN_PLACE, OPT_PASS

static const cli_command commands[] = {
        {"keygen", cmd_keygen, "", 0, 0,
         CLI_OPTIONS(OPT_UNENCRYPTED, OPT_FORCE, OPT_PUBLIC_KEY, OPT_SECRET_KEY, OPT_PASSWORD_FILE),
         "Make a pair of minisign keys"},
        {"init", cmd_init, "[DIR]", 0, 1, CLI_OPTIONS(OPT_BENCHMARK, OPT_SAMPLE, OPT_FORCE),
         "Write a starting kbundle.json for the benchmark in a folder"},
        {"run", cmd_run, "SPEC|DIR|PROBLEM.py", 1, 1,
         CLI_OPTIONS(TIMING, PROBLEMS, TORCH, OPT_JSON, OPT_ALLOW_DIRTY, OPT_ANONYMOUS, OPT_STAGE, OPT_BUILD_ONLY,
                     OPT_ARCH, OPT_METHOD),
         "Build, check and time a kernel, and save the run as a signed bundle"},
        {"pack", cmd_pack, "DIR", 1, 1, CLI_OPTIONS(SIGNING, OPT_JSON, OPT_ATTACH, OPT_COMPRESS),
         "Sign a staged or unpacked folder"},
        {"import", cmd_import, "FILE...", 1, -1, CLI_OPTIONS(SIGNING, PROBLEMS, OPT_REPO, OPT_PROTOCOL, OPT_JSON),
         "Make bundles of results from KernelIndex, KernelBench, FlashInfer-Bench and others"},
        {"collect", cmd_collect, "BUNDLE...", 1, -1, CLI_OPTIONS(SIGNING, OPT_CLAIMS, OPT_COMPRESS, OPT_JSON),
         "Put a paper's bundles and claims in one file"},
        {"endorse", cmd_endorse, "BUNDLE", 1, 1,
         CLI_OPTIONS(ID_OR_KEY, OPT_SSH, OPT_TIMESTAMP_REQUEST, OPT_AUTHORITY, OPT_OUTPUT, OPT_FORCE, OPT_JSON),
         "Put your name on a bundle with an SSH key, or ask for a time stamp"},
        {"verify", cmd_verify, "BUNDLE...", 1, -1, CLI_OPTIONS(TRUST, OPT_TIMESTAMP, OPT_TIMESTAMP_CA, OPT_REPO),
         "Check contents, signature, git proof and statistics offline"},
        {"unpack", cmd_unpack, "BUNDLE -o DIR", 1, 1, CLI_OPTIONS(TRUST, OPT_OUTPUT, OPT_MEMBERS),
         "Check a bundle and write it as a folder"},
        {"show", cmd_show, "BUNDLE...", 1, -1, CLI_OPTIONS(TRUST, OPT_ONLY), "Summarise a bundle"},
        {"list", cmd_list, "BUNDLE...", 1, -1, CLI_OPTIONS(TRUST, PICKING),
         "Group runs that can be compared, and rank each group"},
        {"doctor", cmd_doctor, "[BUNDLE]...", 0, -1,
         CLI_OPTIONS(TRUST, OPT_ONLY, OPT_DEVICE, OPT_PYTHON, OPT_ENV, OPT_MOUNT),
         "Say what this machine can do, or what it lacks to rerun a bundle"},
        {"env", cmd_env, "BUNDLE -o DIR", 1, 1,
         CLI_OPTIONS(TRUST, OPT_ONLY, OPT_OUTPUT, OPT_CREATE, OPT_ALLOW_CHANNEL, OPT_NO_SANDBOX),
         "Write down the author's compilers and packages, or install them without root"},
        {"rebuild", cmd_rebuild, "BUNDLE...", 1, -1, CLI_OPTIONS(TRUST, OPT_ONLY, BUILDING),
         "Compile a bundle's sources and compare the machine code; needs no GPU"},
        {"rerun", cmd_rerun, "BUNDLE...", 1, -1,
         CLI_OPTIONS(TRUST, TIMING, REVIEW, OPT_ANY_HARDWARE, OPT_REBUILD_FOR_GPU),
         "Repeat a bundle's timing here and compare; with -o, save a signed attestation"},
        {"reproduce", cmd_reproduce, "RECORD... -o DIR", 1, -1,
         CLI_OPTIONS(TIMING, PROBLEMS, OPT_ANY_HARDWARE, OPT_FORCE, OPT_JSON),
         "Import published timings, rerun and attest each, and write one report"},
        {"compare", cmd_compare, "OLD NEW", 2, 2, CLI_OPTIONS(OPT_JSON),
         "Judge whether two bundles' timings are equivalent"},
        {"report", cmd_report, "BUNDLE... -o FILE", 1, -1, CLI_OPTIONS(DOCUMENT, PICKING),
         "Write one HTML page of bundles and their attestations"},
        {"cite", cmd_cite, "BUNDLE...", 1, -1,
         CLI_OPTIONS(DOCUMENT, OPT_JSON, OPT_FORMAT, OPT_DOI, OPT_URL, OPT_KBUNDLE_URL),
         "Write a citation: bibtex, biblatex, text, cff, zenodo or appendix"},
        {"export", cmd_export, "BUNDLE...", 1, -1, CLI_OPTIONS(DOCUMENT, PICKING, OPT_FORMAT),
         "Write the results as csv, kernelindex or latex"},
};

static volatile sig_atomic_t caught;

static void on_signal(int number)
{
	caught = number;
	kb_cancel(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only sets a flag
}

bool cli_interrupted(void)
{
	return caught != 0;
}

static void prepare_process(void)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
	struct sigaction before;

	/* Under nohup a signal stays ignored. */
	for (size_t i = 0; i < CLI_COUNT(signals); i++)
		if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
	/* The library waits for its children, and reports a file size limit as a failed write. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	/* A closed standard stream must not pass its number to a bundle that is being written. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(EXIT_UNCHECKED);
	setvbuf(stdout, NULL, _IOLBF, 0);
}

static void print_commands(FILE *out)
{
	fputs("usage: kbundle COMMAND [OPTION]... [ARGUMENT]...\n\n", out);
	for (size_t i = 0; i < CLI_COUNT(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\nkbundle COMMAND --help lists its options, and kbundle(1) the exit statuses.\n", out);
}

static int dispatch(int argc, char **argv)
{
	bool help = argc > 1 &&
	            (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);

	if (argc < 2 || (help && argc == 2)) {
		print_commands(help ? stdout : stderr);
		return help ? EXIT_OK : EXIT_UNCHECKED;
	}
	if (strcmp(argv[1], "--version") == 0) {
		printf("kbundle %s\n", kb_version());
		return EXIT_OK;
	}
	if (help) {
		argv[1] = argv[2];
		argv[2] = "--help";
	}
	for (size_t i = 0; i < CLI_COUNT(commands); i++) {
		cli_args args;
		int status;

		if (strcmp(argv[1], commands[i].name) != 0)
			continue;
		if (cli_parse(&args, &status, &commands[i], argc - 1, argv + 1))
			status = commands[i].run(&args);
		cli_args_dispose(&args);
		return status;
	}
	cli_say("%s: no such command; kbundle --help lists them", argv[1]);
	return EXIT_UNCHECKED;
}

int main(int argc, char **argv)
{
	int status;

	prepare_process();
	cli_meter_start();
	status = dispatch(argc, argv);
	if ((fflush(stdout) != 0 || ferror(stdout)) && caught == 0) {
		cli_say("cannot write to standard output");
		status = cli_worst(status, EXIT_UNCHECKED);
	}
	/* Everything is cleaned up by now. Dying of the signal lets a calling script stop too. */
	if (caught != 0) {
		signal(caught, SIG_DFL);
		raise(caught);
	}
	return status;
}
