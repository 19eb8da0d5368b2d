/* What the commands share. They use the library only through kbundle.h. */
#ifndef KB_CLI_H
#define KB_CLI_H

#include "kbundle.h"

#include <jansson.h>
#include <limits.h>

#define CLI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
enum { NAME_WIDTH_MAX = 48 }; /* the widest name column; a longer name shifts the rest of its line */

#define CLI_EXCESSIVE_SPEEDUP "KernelBench warned of an excessive speedup"
#define CLI_OUTRUNS_BUS "faster than the memory bus allows"

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
	EXIT_OK = 0,
	EXIT_FAILED = 1,
	EXIT_UNCHECKED = 2,
	EXIT_UNVOUCHED = 3,
	EXIT_SLOWER = 4,
	EXIT_FASTER = 5,
	EXIT_INCONCLUSIVE = 6,
	EXIT_NOT_COMPARABLE = 7,
};

/* args.c */

typedef enum {
	OPT_ID,
	OPT_PUBLIC_KEY,
	OPT_KEY_TEXT,
	OPT_SSH_SIGNATURE,
	OPT_SSH_KEYS,
	OPT_TIMESTAMP,
	OPT_TIMESTAMP_CA,
	OPT_SSH,
	OPT_TIMESTAMP_REQUEST,
	OPT_AUTHORITY,
	OPT_REPO,
	OPT_ONLY,
	OPT_BENCHMARK,
	OPT_SAMPLE,
	OPT_CANDIDATE,
	OPT_INCLUDE,
	OPT_COMPILE,
	OPT_BACKEND,
	OPT_MODE,
	OPT_DTYPE,
	OPT_PASS,
	OPT_CHECK,
	OPT_IN_PLACE,
	OPT_PROTOCOL,
	OPT_METHOD,
	OPT_LAUNCHES,
	OPT_WARMUP,
	OPT_SAMPLES,
	OPT_MARGIN,
	OPT_ATOL,
	OPT_RTOL,
	OPT_TF32,
	OPT_SEED,
	OPT_TIMEOUT,
	OPT_MAX_MEMORY,
	OPT_MAX_OUTPUT,
	OPT_MAX_SCRATCH,
	OPT_PYTHON,
	OPT_ENV,
	OPT_CREATE,
	OPT_ALLOW_CHANNEL,
	OPT_HUB_CACHE,
	OPT_DEVICE,
	OPT_BUILD_ONLY,
	OPT_ARCH,
	OPT_MOUNT,
	OPT_IMAGE,
	OPT_ANY_HARDWARE,
	OPT_BY_REFERENCE,
	OPT_REBUILD_FOR_GPU,
	OPT_ALLOW_DIRTY,
	OPT_ANONYMOUS,
	OPT_NO_SANDBOX,
	OPT_STAGE,
	OPT_ATTACH,
	OPT_COMPRESS,
	OPT_CLAIMS,
	OPT_MEMBERS,
	OPT_CLAIM,
	OPT_BUDGET,
	OPT_SLURM,
	OPT_SBATCH,
	OPT_PART,
	OPT_WHERE,
	OPT_FORMAT,
	OPT_DOI,
	OPT_URL,
	OPT_KBUNDLE_URL,
	OPT_UNENCRYPTED,
	OPT_FORCE,
	OPT_SECRET_KEY,
	OPT_PASSWORD_FILE,
	OPT_OUTPUT,
	OPT_FILE,
	OPT_JSON,
	OPT_COUNT
} cli_option;

/* A list of options, which ends with OPT_COUNT. */
#define CLI_OPTIONS(...) ((const cli_option[]){__VA_ARGS__, OPT_COUNT})

typedef struct {
	const char *value[OPT_COUNT]; /* NULL if absent, and "" for a flag */
	const char **list[OPT_COUNT]; /* each value of an option that may be repeated, NULL-terminated; or NULL */
	const char *settings[2 * OPT_COUNT + 1]; /* for kb_options */
	const char *secrets[4];                  /* files to hide from the code, for kb_options */
	char default_key[PATH_MAX];
	char **operands;
	int count;
} cli_args;

typedef struct {
	const char *name;
	int (*run)(const cli_args *args); /* returns the exit status */
	const char *operands;
	int least, most;           /* operands; `most` is -1 for any number */
	const cli_option *options; /* NULL if it has none */
	const char *summary;
} cli_command;

/* Returns false, with `*status` set, if there is nothing to run: after --help or a usage error. */
bool cli_parse(cli_args *out, int *status, const cli_command *command, int argc, char **argv);
void cli_args_dispose(cli_args *args);
kb_options cli_options(const cli_args *args);
/* Rebuild the command line: call `word` with each option and value, except for the options in `left_out`. */
void cli_args_repeat(const cli_args *args, const cli_option *left_out, void (*word)(const char *text, void *context),
                     void *context);

/* print.c */

/* Print one line on standard error, escaped for a terminal. */
void cli_say(const char *format, ...) CLI_PRINTF(1);
/* Print the error and return its exit status. */
int cli_fail(const kb_error *err);
/* The more serious of two exit statuses, in the order of kbundle(1). */
int cli_worst(int a, int b);
void cli_notify(kb_notice level, const char *message, void *context);
/* Warn of each run that is faster than its memory bus allows. For output formats with no place for that caution. */
void cli_warn_of_peaks(const kb_bundle *bundle);
void cli_print_path(const char *path); /* escaped, on a line of standard output */

/* With --json, print one bundle's line. `more` is stolen, and it, `path`, `id` and `err` may be NULL. */
int cli_json(const cli_args *args, const char *path, const char *id, int status, const kb_error *err, json_t *more);
json_t *cli_json_path(const char *path);
json_t *cli_json_number(double value);              /* null for NaN */
json_t *cli_json_rate(double per_second);           /* NULL for NaN, so that "o*" leaves the key out */
json_t *cli_json_interval(double low, double high); /* null for NaN */
json_t *cli_attestation_json(const kb_catalog *catalog, const kb_bundle *attestation);
json_t *cli_claim_json(const kb_claim *claim, kb_claim_form form);
json_t *cli_claims_json(const kb_bundle *bundle);
json_t *cli_json_lines(char *const *lines);
json_t *cli_json_figures(const kb_figures *figures);
json_t *cli_calibration_json(const kb_info *info); /* null if there is none */

/* Report the outcome of writing a bundle from `input`. `err` is NULL on success. Returns the exit status. */
int cli_written(const cli_args *args, const char *input, const kb_written *written, const kb_error *err);

/* Counts the bundles that one command writes, and keeps its exit status. Set `args` and `input`, and zero the rest. */
typedef struct {
	const cli_args *args;
	const char *input;
	size_t passed, packed_failures, refused;
	int status;
} cli_tally;

/* A kb_written_fn whose context is a cli_tally: report the outcome and count it. */
void cli_count(const kb_written *written, const kb_error *error, void *context);

/* Print `text`, or save it with -o, and free it. If it is NULL, print `err` instead. Returns the exit status. */
int cli_deliver(const cli_args *args, char *text, const kb_error *err);

/* progress.c */

void cli_progress(size_t done, size_t total, const char *name, void *context); /* for kb_options */
/* On a terminal, show how many bytes a long pass over a bundle has done. */
void cli_meter_start(void);
bool cli_is_terminal(void); /* whether standard error is one */
/* Call these before and after printing anything, so that it does not mix with the progress bar. */
void cli_progress_hide(void);
void cli_progress_show(void);

/* keys.c. These print their own errors, and return the exit status. */

/* Load the key of -s, or else minisign's default key if `use_default` is set, or else make a single-use key. */
int cli_key_load(kb_seckey **out, const cli_args *args, bool use_default);
/* After signing: say, once, that the key was a single-use one. */
void cli_key_explain(void);
bool cli_default_key_path(char *out, size_t size);

typedef struct {
	const cli_args *args;
	bool is_new; /* ask twice, and refuse an empty one */
} cli_password_request;

/* A kb_password_fn whose context is a cli_password_request. */
kb_status cli_password(char *out, size_t size, void *context, kb_error *err);

/* trust.c: what the command line gives to check a bundle against. */

typedef struct {
	kb_trust cited;
	kb_endorsements *endorsements; /* NULL if there are none */
} cli_trust;

/* Prints its own errors, and returns the exit status. */
int cli_trust_load(cli_trust *out, const cli_args *args);
void cli_trust_dispose(cli_trust *trust);
/* kb_bundle_open, and then the check of the endorsements. `trust` may be NULL. */
kb_status cli_trust_open(kb_bundle **out, kb_audit *audit, const char *path, const cli_trust *trust, kb_error *err);

/* audit.c: the words of verify, which the web page shares. `bundle` is NULL if it did not open. */

int cli_status_of(const kb_error *err); /* the exit status */
const char *cli_outcome_name(kb_outcome outcome);
json_t *cli_checks_json(const kb_audit *audit);
const char *cli_audit_verdict(int status); /* the last line, which the id follows unless it failed */
/* Call `row` with each line that follows the checks, such as a claim. */
void cli_audit_remarks(const kb_bundle *bundle, kb_row_fn row, void *context);

/* bundles.c */

/* Open a bundle. If that fails, report it in text and JSON, set `*status` and return NULL. */
kb_bundle *cli_open(int *status, const cli_args *args, const char *path, const cli_trust *trust);
kb_bundle *cli_open_audited(int *status, kb_audit *audit, const cli_args *args, const char *path,
                            const cli_trust *trust);

typedef int (*cli_bundle_fn)(const cli_args *args, const char *path, void *context);
/* Call `each` for every bundle that the operands name, and return the worst status. */
int cli_each_bundle(const cli_args *args, cli_bundle_fn each, void *context);
/* The same with no empty line between them. */
int cli_each_bundle_quietly(const cli_args *args, cli_bundle_fn each, void *context);
/* The same, with the cli_trust of the arguments as the context. */
int cli_each_trusted(const cli_args *args, cli_bundle_fn each);

/* Call `each` for a bundle or, if it is a collection, for its members that --only picks. Returns the worst status. */
typedef int (*cli_run_fn)(const cli_args *args, const char *path, const kb_bundle *run, void *context);
int cli_each_run(const cli_args *args, const char *path, const kb_bundle *bundle, cli_run_fn each, void *context);
/* Print a run's path and, if it is a member of a collection, its name. */
void cli_print_run(const char *path, const kb_bundle *run);
/* cli_json for a run, which for a member adds its name and its collection's id. */
int cli_json_run(const cli_args *args, const char *path, const kb_bundle *run, int status, const kb_error *err,
                 json_t *more);

/* bundle_set.c: bundles that are open together. Starts as {0}. */

typedef struct {
	kb_bundle **bundles;
	size_t count;
	kb_catalog *catalog;
} cli_bundle_set;

/* Takes ownership of `bundle`, even on failure. Returns false if memory ran out. */
bool cli_bundle_set_add(cli_bundle_set *set, kb_bundle *bundle);
/* Open the operands' bundles and make their catalog, which is NULL if there are none. Returns the worst status. */
int cli_bundle_set_load(cli_bundle_set *out, const cli_args *args);
void cli_bundle_set_dispose(cli_bundle_set *set);

/* findings.c */

typedef struct {
	bool json, has_bundle;
	json_t *findings;
	int status; /* the worst so far */
	bool has_unknown;
} cli_findings;

/* A kb_finding_fn whose context is a cli_findings. */
void cli_finding_add(const kb_finding *finding, void *context);

/* review.c */

/* Rerun a collection, and print the outcome. Returns the exit status. */
int cli_review(const cli_args *args, const char *path, const kb_bundle *collection, const kb_options *options);
/* Say where an attestation went, if one was written, and add that to `more`. */
void cli_attested(const cli_args *args, const kb_written *attestation, json_t *more);

/* comparison.c */

int cli_comparison_status(const kb_comparison *comparison);
void cli_comparison_print(const kb_comparison *comparison, bool rerun);
void cli_differences_print(const kb_comparison *comparison, bool rerun);
json_t *cli_comparison_json(const kb_comparison *comparison, bool rerun);
/* Print a rerun as text or JSON, and return its exit status. `more` is stolen, and may be NULL. */
int cli_rerun_report(const cli_args *args, const char *path, const char *id, const kb_comparison *comparison,
                     json_t *more);

/* main.c */

bool cli_interrupted(void);

int cmd_keygen(const cli_args *args);
int cmd_run(const cli_args *args);
int cmd_pack(const cli_args *args);
int cmd_import(const cli_args *args);
int cmd_endorse(const cli_args *args);
int cmd_verify(const cli_args *args);
int cmd_unpack(const cli_args *args);
int cmd_show(const cli_args *args);
int cmd_rerun(const cli_args *args);
int cmd_reproduce(const cli_args *args);
int cmd_compare(const cli_args *args);
int cmd_rebuild(const cli_args *args);
int cmd_init(const cli_args *args);
int cmd_env(const cli_args *args);
int cmd_doctor(const cli_args *args);
int cmd_collect(const cli_args *args);
int cmd_list(const cli_args *args);
int cmd_cite(const cli_args *args);
int cmd_export(const cli_args *args);
int cmd_report(const cli_args *args);

#endif
