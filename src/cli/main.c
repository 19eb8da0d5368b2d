#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIGNING (WITH(OPT_SECRET_KEY) | WITH(OPT_PASSWORD_FILE) | WITH(OPT_OUTPUT))
#define VOUCHING (WITH(OPT_ID) | WITH(OPT_PUBLIC_KEY) | WITH(OPT_KEY_TEXT))
#define TRUST (VOUCHING | WITH(OPT_JSON))
#define PICKING (WITH(OPT_ONLY) | WITH(OPT_WHERE))
#define DOCUMENT (VOUCHING | WITH(OPT_FILE) | WITH(OPT_FORCE))
#define REVIEW \
	(WITH(OPT_ONLY) | WITH(OPT_CLAIM) | WITH(OPT_BUDGET) | WITH(OPT_SLURM) | WITH(OPT_SBATCH) | WITH(OPT_PART))
#define COUNTS (WITH(OPT_PROTOCOL) | WITH(OPT_LAUNCHES) | WITH(OPT_WARMUP) | WITH(OPT_SAMPLES))
#define LIMITS (WITH(OPT_TIMEOUT) | WITH(OPT_MAX_MEMORY) | WITH(OPT_MAX_OUTPUT) | WITH(OPT_MAX_SCRATCH))
#define BUILDING (WITH(OPT_NO_SANDBOX) | WITH(OPT_PYTHON) | WITH(OPT_REPO) | WITH(OPT_MOUNT) | LIMITS)
#define TIMING (BUILDING | WITH(OPT_DEVICE) | WITH(OPT_HUB_CACHE) | WITH(OPT_IMAGE) | COUNTS | SIGNING)
#define PROBLEMS (WITH(OPT_ONLY) | WITH(OPT_BY_REFERENCE) | WITH(OPT_DTYPE) | WITH(OPT_SEED) | WITH(OPT_MARGIN))
#define TORCH \
	(WITH(OPT_CANDIDATE) | WITH(OPT_INCLUDE) | WITH(OPT_COMPILE) | WITH(OPT_BACKEND) | WITH(OPT_MODE) | \
	 WITH(OPT_CHECK) | WITH(OPT_ATOL) | WITH(OPT_RTOL) | WITH(OPT_TF32) | WITH(OPT_IN_PLACE))

static const cli_command commands[] = {
        {"keygen", cmd_keygen, "", 0, 0,
         WITH(OPT_UNENCRYPTED) | WITH(OPT_FORCE) | WITH(OPT_PUBLIC_KEY) | WITH(OPT_SECRET_KEY) |
                 WITH(OPT_PASSWORD_FILE),
         "Make a pair of minisign keys"},
        {"init", cmd_init, "[DIR]", 0, 1, 0, "Write a first kbundle.json for what a folder holds"},
        {"run", cmd_run, "SPEC|DIR|PROBLEM.py", 1, 1,
         TIMING | PROBLEMS | TORCH | WITH(OPT_JSON) | WITH(OPT_ALLOW_DIRTY) | WITH(OPT_ANONYMOUS) | WITH(OPT_STAGE) |
                 WITH(OPT_BUILD_ONLY) | WITH(OPT_ARCH) | WITH(OPT_METHOD),
         "Build, check and time a kernel, and seal the run in a bundle"},
        {"pack", cmd_pack, "DIR", 1, 1, SIGNING | WITH(OPT_JSON) | WITH(OPT_ATTACH) | WITH(OPT_COMPRESS),
         "Sign a staged or unpacked folder"},
        {"import", cmd_import, "FILE...", 1, -1,
         SIGNING | PROBLEMS | WITH(OPT_REPO) | WITH(OPT_PROTOCOL) | WITH(OPT_JSON),
         "Make bundles of results from KernelIndex, KernelBench, nvbench or Google Benchmark"},
        {"collect", cmd_collect, "BUNDLE...", 1, -1, SIGNING | WITH(OPT_CLAIMS) | WITH(OPT_COMPRESS) | WITH(OPT_JSON),
         "Put a paper's bundles and claims in one file"},
        {"verify", cmd_verify, "BUNDLE...", 1, -1, TRUST | WITH(OPT_REPO),
         "Check contents, signature, git proof and statistics offline"},
        {"unpack", cmd_unpack, "BUNDLE -o DIR", 1, 1, TRUST | WITH(OPT_OUTPUT) | WITH(OPT_MEMBERS),
         "Check a bundle and write it as a folder"},
        {"show", cmd_show, "BUNDLE...", 1, -1, TRUST | WITH(OPT_ONLY), "Summarise a bundle"},
        {"list", cmd_list, "BUNDLE...", 1, -1, TRUST | PICKING, "Group runs that can be compared, and rank each group"},
        {"doctor", cmd_doctor, "[BUNDLE]...", 0, -1, TRUST | WITH(OPT_ONLY) | WITH(OPT_DEVICE) | WITH(OPT_PYTHON),
         "Say what this machine can do, or lacks for a bundle"},
        {"rebuild", cmd_rebuild, "BUNDLE...", 1, -1, TRUST | WITH(OPT_ONLY) | BUILDING,
         "Compile a bundle's sources and compare the machine code; needs no GPU"},
        {"rerun", cmd_rerun, "BUNDLE...", 1, -1, TRUST | TIMING | REVIEW | WITH(OPT_ANY_HARDWARE),
         "Repeat a bundle's timing here and compare; with -o, attest it"},
        {"reproduce", cmd_reproduce, "RECORD... -o DIR", 1, -1,
         TIMING | PROBLEMS | WITH(OPT_ANY_HARDWARE) | WITH(OPT_FORCE) | WITH(OPT_JSON),
         "Import published timings, rerun and attest each, and write one report"},
        {"compare", cmd_compare, "OLD NEW", 2, 2, WITH(OPT_JSON), "Judge whether two bundles' timings are equivalent"},
        {"report", cmd_report, "BUNDLE... -o FILE", 1, -1, DOCUMENT | PICKING,
         "Write one HTML page of bundles and their attestations"},
        {"cite", cmd_cite, "BUNDLE...", 1, -1,
         DOCUMENT | WITH(OPT_JSON) | WITH(OPT_FORMAT) | WITH(OPT_DOI) | WITH(OPT_URL),
         "Write a citation: bibtex, biblatex, text, cff, zenodo or appendix"},
        {"export", cmd_export, "BUNDLE...", 1, -1, DOCUMENT | PICKING | WITH(OPT_FORMAT),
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
