/*
 * libkbundle: time a kernel, save the run as a signed bundle, verify it offline and rerun it.
 *
 * The library neither prints nor exits. Outputs come first in an argument list and `err` last. Only
 * kb_options, and the structures that the library hands out one at a time by pointer, may gain members, at the end:
 * kb_info, kb_comparison, kb_review and kb_finding. Text that comes from a bundle is passed on as it
 * is, except in errors, checks and notices: put it through kb_escape before it reaches a terminal.
 */
#ifndef KBUNDLE_H
#define KBUNDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KB_API __attribute__((visibility("default")))

/* Errors */

typedef enum {
	KB_OK = 0,

	/* The work could not be done. */
	KB_ESYSTEM = 1,    /* the operating system refused, or memory ran out */
	KB_EINPUT = 2,     /* an argument or input file is unusable */
	KB_EVERSION = 3,   /* the bundle needs a newer kbundle */
	KB_ELIMIT = 4,     /* an input is over a limit of kbundle(5) */
	KB_ETOOL = 5,      /* a compiler, the sandbox or a device is missing or broken */
	KB_ECANCELLED = 6, /* kb_cancel was called */

	/* A check failed. */
	KB_ECONTENTS = 32,  /* altered, missing or extra files */
	KB_ESIGNATURE = 33, /* the signature does not hold */
	KB_ETRUST = 34,     /* another id or key than the one expected */
	KB_ECLAIM = 35,     /* signed, but a pin, digest, statistic or verdict is false or malformed */
	KB_ERUN = 36,       /* the code did not compile, crashed, timed out or gave wrong output */

	KB_EUNVOUCHED = 64 /* intact, but neither an id nor a key was given */
} kb_status;

/* The caller owns this. It is filled on failure, without allocating, with one line safe for a terminal. */
typedef struct {
	kb_status status;
	char message[1024];
} kb_error;

/* Whether `status` means that a check failed, as opposed to one that could not be made. */
KB_API bool kb_status_is_failure(kb_status status);

KB_API const char *kb_version(void);

/* Copy `text` with control characters and invalid UTF-8 written as \xNN, cut to fit. Returns `out`. */
KB_API char *kb_escape(char *out, size_t size, const char *text);

/* Write a time such as "2.660 ms". Returns `out`. */
KB_API char *kb_duration_format(char *out, size_t size, double ns);

/* Make all work in this process clean up and return KB_ECANCELLED from now on. Safe in a signal handler. */
KB_API void kb_cancel(void);

/*
 * Have `meter` called with the total after every 64 MiB that this process reads of bundles' files, and with 0 when the
 * pass that did so ends. Several threads may call it at once. Set it before any work starts.
 */
typedef void (*kb_meter_fn)(uint64_t bytes, void *context);
KB_API void kb_meter_set(kb_meter_fn meter, void *context);

/* Keys, in minisign's formats */

typedef struct kb_pubkey kb_pubkey;
typedef struct kb_seckey kb_seckey;

/* Writes a NUL-terminated password to `out`. Called only when one is needed. */
typedef kb_status (*kb_password_fn)(char *out, size_t size, void *context, kb_error *err);

/* A kb_password_fn that gives the first line of the file whose path is `context`. */
KB_API kb_status kb_password_from_file(char *out, size_t size, void *context, kb_error *err);

KB_API kb_status kb_pubkey_load(kb_pubkey **out, const char *path, kb_error *err);
KB_API kb_status kb_pubkey_parse(kb_pubkey **out, const char *base64, kb_error *err);
KB_API const char *kb_pubkey_id(const kb_pubkey *key); /* a label, not a fingerprint */
KB_API const char *kb_pubkey_base64(const kb_pubkey *key);
KB_API void kb_pubkey_free(kb_pubkey *key); /* Accepts NULL, as does every other *_free. */

KB_API kb_status kb_seckey_generate(kb_seckey **out, kb_error *err);
KB_API kb_status kb_seckey_load(kb_seckey **out, const char *path, kb_password_fn password, void *context,
                                kb_error *err);
/* Write both key files, or neither. A NULL `password` leaves the secret key unencrypted. */
KB_API kb_status kb_seckey_save(const kb_seckey *key, const char *secret_path, const char *public_path, bool replace,
                                kb_password_fn password, void *context, kb_error *err);
KB_API const kb_pubkey *kb_seckey_public(const kb_seckey *key); /* owned by `key` */
KB_API void kb_seckey_free(kb_seckey *key);

/* Reading bundles */

#define KB_ID_SIZE 72 /* "sha256:", 64 hex digits and a NUL */

typedef struct kb_bundle kb_bundle;

/*
 * What a bundle is checked against. Each member that is not NULL must match. An id or key that matches "vouches" for
 * the bundle: it shows that the bundle is authentic.
 */
typedef struct {
	const char *id; /* the id, or at least its first 32 hex digits */
	const kb_pubkey *key;
	const char *const *clones; /* NULL-terminated git clones, to prove sources that are pinned by reference */
} kb_trust;

/* KB_EINPUT if the id is malformed or too short to vouch for anything. */
KB_API kb_status kb_trust_check(const kb_trust *trust, kb_error *err);

typedef enum {
	KB_CHECK_SKIPPED, /* an earlier failure kept it from being made */
	KB_CHECK_PASSED,
	KB_CHECK_PARTIAL, /* it holds, but some files are declared unproven or left out */
	KB_CHECK_NONE,    /* there was nothing to check */
	KB_CHECK_FAILED,
	KB_CHECK_ERROR /* it could not be made */
} kb_outcome;

typedef struct {
	const char *name;
	kb_outcome outcome;
	char detail[1024];
} kb_check;

/* The results of the checks of one verification, filled whether or not it succeeds. */
typedef struct {
	char id[KB_ID_SIZE]; /* empty if unreadable */
	bool vouched;
	char note[512]; /* about ignored files; empty if there were none */
	size_t count;
	kb_check checks[16];
} kb_audit;

/* Timing figures in nanoseconds. An unknown time is NaN and an unknown count is 0. */
typedef struct {
	size_t launches, samples;
	double median_ns, mean_ns, std_ns, minimum_ns, maximum_ns;
} kb_figures;

/* The speed of a run's device on three microbenchmarks, as its signer states it. All NaN without a calibration. */
typedef struct {
	double bytes_per_second; /* read plus written, in a copy far larger than the last-level cache */
	double flops_per_second; /* in fused multiply-adds */
	double latency_ns;       /* an empty kernel's launch, or on a CPU one step of a walk through memory */
} kb_calibration;

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): members are only ever added at the end
	const char *id, *kind, *name, *title;
	const char *status;      /* "passed", or the KernelIndex name of a failure */
	const char *correctness; /* "passed", "failed", "vacuous" or "unchecked" */
	const char *evidence;    /* "reproducible" or "reported" */
	const char *run_digest;
	const char *device;
	bool on_cpu;
	kb_figures figures;
	/* A collection, and an attestation of one, has members, and no run digest or figures of its own. */
	size_t members, claims;
	const char *subject;    /* the id that an attestation is about; otherwise empty */
	const char *verdict;    /* in an attestation of one run, its verdict or "failed"; otherwise empty */
	const char *collection; /* for a member, the id of its collection; otherwise empty */
	bool has_code;          /* it lists machine code that a rebuild can be compared with */
	kb_calibration calibration;
	bool has_impossible_calibration; /* above the device's peak; for a collection, in any member */
	bool outruns_memory_bus;         /* faster than the memory bus allows; for a collection, in any member */
	double time_ns; /* what ratios are made from: the geometric mean of the launches' medians or means; or NaN */
	const char *overrides; /* the values that the command line set in place of the spec's, in words; may be empty */
	bool is_self_timed;    /* the author's own program took the samples; for a collection, in any member */
	bool is_authors_own;   /* an attestation that is inside a collection of runs, or has its subject's key */
	/* The workload's "flops" and "bytes" over time_ns. NaN if it states none, or if the run failed. */
	double flops_per_second, bytes_per_second;
	const char *rates;            /* the same in words, such as "612.3 TFLOP/s, 1530 GB/s"; may be empty */
	bool is_too_noisy;            /* to be reproduced within its margin; for a collection, in any member */
	const char *evidence_caution; /* to show beside `evidence`, such as that noise; may be empty */
	bool has_excessive_speedup;   /* KernelBench warned of one; for a collection, in any member */
	const char *pass;     /* of a PyTorch model: "forward", "backward" or "forward-backward"; otherwise NULL */
	size_t cubins;        /* that Triton compiled during the run, which no rebuild covers */
	bool is_self_checked; /* the author's program says that its output passed; for a collection, in any member */
} kb_info;

/*
 * Open a tar file, compressed or not, or an unpacked folder, and make every offline check. `audit` and
 * `trust` may be NULL; without trust KB_OK means intact, not authentic. `*out` is NULL on failure.
 */
KB_API kb_status kb_bundle_open(kb_bundle **out, kb_audit *audit, const char *path, const kb_trust *trust,
                                kb_error *err);
KB_API const kb_info *kb_bundle_info(const kb_bundle *bundle); /* owned by `bundle` */
KB_API void kb_bundle_free(kb_bundle *bundle);

/*
 * Open the NULL-terminated `paths` on all cores. `each` gets them in order and one at a time, but on any thread, with
 * a bundle that lasts for the call or else an error.
 */
typedef void (*kb_opened_fn)(const char *path, const kb_bundle *bundle, const kb_audit *audit, const kb_error *error,
                             void *context);
KB_API void kb_bundle_open_each(const char *const *paths, const kb_trust *trust, kb_opened_fn each, void *context);

/* Call `row` with each label and line of a summary for people. */
typedef void (*kb_row_fn)(const char *label, const char *text, void *context);
KB_API kb_status kb_bundle_describe(const kb_bundle *bundle, kb_row_fn row, void *context, kb_error *err);

/* Make `folder` the bundle's top folder. It must be missing, empty, or this same bundle. */
KB_API kb_status kb_bundle_unpack(const kb_bundle *bundle, const char *folder, kb_error *err);

/* Endorsements: files beside a bundle that say whose it is and when it existed, and leave its id alone */

typedef struct kb_endorsements kb_endorsements;

/* An empty set. It takes one endorsement of each kind, with the file that says whom the reader trusts. */
KB_API kb_status kb_endorsements_new(kb_endorsements **out, kb_error *err);
KB_API kb_status kb_endorsements_add_ssh(kb_endorsements *self, const char *signature, const char *keys, kb_error *err);
KB_API kb_status kb_endorsements_add_timestamp(kb_endorsements *self, const char *response, const char *certificates,
                                               kb_error *err);
KB_API void kb_endorsements_free(kb_endorsements *self);

/*
 * Check them against what kb_bundle_open gave, and add their lines to its audit. A good SSH signature then vouches for
 * the bundle, as an id does. One that is for another bundle, or from someone who is not trusted, is KB_ETRUST.
 */
KB_API kb_status kb_endorsements_check(kb_bundle *bundle, kb_audit *audit, const kb_endorsements *self, kb_error *err);

/* Collections */

/* A figure with its 90% interval. A value that is not available is NaN. */
typedef struct {
	double value, low, high;
} kb_estimate;

typedef enum {
	KB_CLAIM_NOT_RERUN,
	KB_CLAIM_HOLDS,
	KB_CLAIM_FAILS,
	KB_CLAIM_INCONCLUSIVE,
	KB_CLAIM_NOT_COMPARABLE /* a time or a rate that was rerun on other hardware, or with another protocol */
} kb_claim_outcome;

/* All text is safe for a terminal. */
typedef struct {
	char label[256];
	char statement[1024]; /* "tiled is at least 1.8 times as fast as loop, at n=512" */
	char summary[1024];   /* "Table 2: paper 1.82x, here 1.78x (1.74 to 1.83), holds" */
	bool is_score;        /* a fast_p score from 0 to 1; kb_bundle_claim_form tells the other kinds apart */
	double at_least, margin;
	kb_estimate stored, rerun;
	kb_claim_outcome outcome;
} kb_claim;

KB_API const char *kb_claim_outcome_name(kb_claim_outcome outcome);

/* Both are owned by `bundle`. A member was checked with it, and can be given to any function that takes a bundle. */
KB_API const kb_bundle *kb_bundle_member(const kb_bundle *bundle, size_t index);
KB_API const kb_claim *kb_bundle_claim(const kb_bundle *bundle, size_t index);

/* What the numbers of a claim mean. The text is owned by the bundle, and is NULL where it does not apply. */
typedef struct {
	const char *kind;        /* "speedup", "fastP", "time", "flops" or "bytes"; NULL if there is no such claim */
	const char *over;        /* "geomean", "best" or "every": which figure stands for its cases */
	const char *unit;        /* of a time or a rate, such as "us" or "TFLOP/s" */
	double at_most;          /* the bound of a time, whose `at_least` is NaN; otherwise NaN */
	const char *hardware;    /* the device that a time or a rate is claimed for */
	const char *const *work; /* the author's expressions that a rate rests on */
	size_t work_count;
} kb_claim_form;

KB_API kb_claim_form kb_bundle_claim_form(const kb_bundle *bundle, size_t index);

/* The member of `collection` that times the same implementation and workload as `run`, or NULL. */
KB_API const kb_bundle *kb_bundle_counterpart(const kb_bundle *collection, const kb_bundle *run);

/* Call `found` with `path` itself or, if it is a folder of bundles, with each of them in name order. */
typedef void (*kb_path_fn)(const char *path, void *context);
KB_API kb_status kb_bundle_find(const char *path, kb_path_fn found, void *context, kb_error *err);

/* Making bundles */

typedef enum { KB_NOTICE_PROGRESS, KB_NOTICE_WARNING } kb_notice;

/*
 * Start from KB_OPTIONS_INIT. Every other member may stay zero, except that signing needs `key`. The library reads only
 * the first `size` bytes, so a program keeps working, without being compiled again, when members are added.
 */
typedef struct {
	size_t size;
	const kb_seckey *key;
	const char *output_folder; /* created when missing; NULL is the current folder */
	const char *stage_folder;  /* kb_run: write this unsigned folder instead of a bundle */
	const char *device;        /* "cpu", "cuda" or "cuda:N"; NULL chooses */
	const char *const *attach; /* kb_pack: NULL-terminated files to add as artifacts */
	bool allow_dirty, anonymous, no_sandbox, any_hardware;
	void (*notify)(kb_notice level, const char *message, void *context);
	void *context;

	/* Lists end with NULL. kbundle(1) describes each member under the option of its name. */
	const char *const *settings; /* pairs such as "launches", "3": a spec's protocol, seed, timeout or torch keys */
	const char *protocol;        /* a protocol's name, or the path of a JSON file with its keys */
	const char *const *only;     /* patterns that pick problems or cases */
	const char *const *clones;   /* --repo */
	const char *const *include;  /* kb_run: further sources */
	const char *candidate;       /* kb_run: the file with ModelNew */
	const char *python, *hub_cache;
	bool by_reference;
	bool build_only;
	const char *architecture; /* --arch */
	const char *image;
	const char *const *mounts;
	/* Called before each of many cases, and with a NULL name after the last. */
	void (*progress)(size_t done, size_t total, const char *name, void *context);
	const char *max_memory, *max_output, *max_scratch; /* sizes such as "16G" */
	const char *const *secrets; /* paths to hide from the code, even inside a folder that it may read */
	const char *claims;         /* kb_collect: the file's path */
	const char *const *where;
	const char *format, *doi, *url;
	const char *label; /* --claim */
	const char *budget;
	/* For Slurm: a command that calls kb_review_part with these options, given the task as one more argument. */
	const char *const *worker;
	const char *const *sbatch;
	const char *compression;        /* "zstd" or "gzip" */
	const char *sample, *benchmark; /* kb_init: the paths of saved output, and of the program's source */
	bool force;                     /* kb_init: replace the spec */
	bool rebuild_for_gpu;
	bool create; /* kb_env */
	const char *env;
	const char *const *channels; /* --allow-channel */
	const char *kbundle_url;
} kb_options;

#define KB_OPTIONS_INIT \
	{ \
		.size = sizeof(kb_options) \
	}

/* What was written. `path` is empty if nothing was, and `id` is empty for a staged folder. */
typedef struct {
	char path[4096];
	char id[KB_ID_SIZE];
} kb_written;

/* Gets either a bundle or an error, and NULL for the other. A failed run that was still packed gives both. */
typedef void (*kb_written_fn)(const kb_written *written, const kb_error *error, void *context);

/*
 * Time a spec, a folder's kbundle.json, a KernelBench problem or a folder of generated candidates. This executes
 * their code. Each case goes to `each`, and the return value is about the work as a whole.
 */
KB_API kb_status kb_run_each(const char *path, const kb_options *options, kb_written_fn each, void *context,
                             kb_error *err);

/* Like kb_run_each, but gives only the first case that fails, or else the last. KB_ERUN still writes a bundle. */
KB_API kb_status kb_run(kb_written *out, const char *spec, const kb_options *options, kb_error *err);

/*
 * Write a kbundle.json for the benchmark in `folder`, unless it has one. If it has, `sample` revises its output format.
 * Guesses, and what is left to fill in, are reported through `notify`.
 */
KB_API kb_status kb_init(kb_written *out, const char *folder, const kb_options *options, kb_error *err);

/* Sign a staged or unpacked folder. */
KB_API kb_status kb_pack(kb_written *out, const char *folder, const kb_options *options, kb_error *err);

/*
 * Make a bundle of each result in a file of KernelIndex records, a KernelBench timing file, a folder with
 * eval_results.json, or the JSON of nvbench or Google Benchmark. The return value is about the input as a whole, so it
 * is KB_OK even if results were refused.
 */
KB_API kb_status kb_import(const char *path, const kb_options *options, kb_written_fn each, void *context,
                           kb_error *err);

/* Make one collection of the bundles that the NULL-terminated `paths` name. A claim that is false is KB_ECLAIM. */
KB_API kb_status kb_collect(kb_written *out, const char *const *paths, const kb_options *options, kb_error *err);

/* Write NAME.sig beside the bundle, or in the output folder. It runs ssh-keygen, which may use the terminal. */
KB_API kb_status kb_endorse_ssh(kb_written *out, const kb_bundle *bundle, const char *key, const kb_options *options,
                                kb_error *err);
/* Write NAME.tsq likewise. The caller frees `*command`, the shell line that gets NAME.tsr from `options->url`. */
KB_API kb_status kb_endorse_timestamp_request(kb_written *out, char **command, const kb_bundle *bundle,
                                              const kb_options *options, kb_error *err);

/* Whether `options->only` is empty, or has a pattern for this run's name or implementation. */
KB_API bool kb_bundle_is_picked(const kb_bundle *run, const kb_options *options);

/* Write each member of a collection into `folder`, as kbundle first wrote it. */
KB_API kb_status kb_bundle_unpack_members(const kb_bundle *bundle, const char *folder, kb_written_fn each,
                                          void *context, kb_error *err);

/* Comparing and rerunning */

typedef enum {
	KB_VERDICT_NONE, /* the new run failed */
	KB_VERDICT_EQUIVALENT,
	KB_VERDICT_SLOWER,
	KB_VERDICT_FASTER,
	KB_VERDICT_INCONCLUSIVE,
	KB_VERDICT_NOT_COMPARABLE
} kb_verdict;

typedef struct {
	char field[128], old_value[256], new_value[256];
	bool blocks; /* it makes the runs not comparable */
} kb_difference;

typedef struct {
	kb_verdict verdict;
	double ratio, low, high; /* new over old and its 90% interval; NaN where there is none */
	double margin;
	char reason[1024]; /* why there is no verdict or no interval; may be empty */
	char correctness[16];
	char old_device[256], new_device[256];
	bool old_on_cpu, new_on_cpu;
	kb_figures old_figures, new_figures;
	size_t difference_count;
	kb_difference *differences;
	kb_written attestation;
	enum {
		KB_BUILD_UNKNOWN,
		KB_BUILD_IDENTICAL,
		KB_BUILD_DIFFERENT
	} build; /* unknown unless both list machine code */
	char build_difference[1024];
	char **old_cautions, **new_cautions; /* NULL-terminated warnings, such as drift; may be NULL */
	/* The calibrations, which never change the verdict. */
	struct {
		bool is_known;                         /* both runs have a calibration */
		double bandwidth, arithmetic, latency; /* new time over old; NaN too between a CPU and a GPU */
		bool explains; /* the verdict is slower or faster, and would not be after dividing by one of those */
		char sentence[1024]; /* what that means, or why nothing can be said; may be empty */
	} machine;
	const char *output_note; /* why the output is unchecked, or empty; static */
	bool old_outruns_memory_bus, new_outruns_memory_bus;
	double old_time_ns, new_time_ns;               /* as in kb_info, both by the old run's statistic */
	char old_overrides[1024], new_overrides[1024]; /* as in kb_info, but safe for a terminal */
	char triton[256]; /* in words, whether Triton compiled the same cubins; empty unless both runs list some */
	const char
	        *pass; /* the passes that both runs timed, in words, if a backward pass is among them; static or NULL */
} kb_comparison;

/* The verdict's word: KB_VERDICT_EQUIVALENT is "reproduced" for a rerun. NULL for KB_VERDICT_NONE. */
KB_API const char *kb_verdict_name(kb_verdict verdict, bool rerun);

KB_API kb_status kb_compare(kb_comparison **out, const kb_bundle *old_bundle, const kb_bundle *new_bundle,
                            kb_error *err);

/*
 * Build and time a bundle's sources here, which executes its code. KB_EUNVOUCHED unless the bundle was
 * opened with trust. A run that fails is KB_OK with KB_VERDICT_NONE. If `options->key` is set and the code
 * was run, an attestation is written. Of the settings it takes launches, warmup, samples and timeout.
 */
KB_API kb_status kb_rerun(kb_comparison **out, const kb_bundle *bundle, const kb_options *options, kb_error *err);
KB_API void kb_comparison_free(kb_comparison *comparison);

/*
 * Compile a bundle's sources for its architecture, which executes its build but needs no GPU. KB_OK means that all
 * `*files` of its machine code came out identical. A difference is KB_ERUN, or KB_ETOOL if the toolchain is not the
 * same. KB_EUNVOUCHED as for kb_rerun.
 */
KB_API kb_status kb_rebuild(size_t *files, const kb_bundle *bundle, const kb_options *options, kb_error *err);

/* Whether the two have the same build, so that rebuilding one also checks the other. */
KB_API bool kb_bundle_same_build(const kb_bundle *a, const kb_bundle *b);
/* Whether they also need the same of a machine, so that kb_doctor on one speaks for the other. */
KB_API bool kb_bundle_same_needs(const kb_bundle *a, const kb_bundle *b);

/* The rerun of a collection. */
typedef struct {
	size_t verdicts[KB_VERDICT_NOT_COMPARABLE + 1]; /* of the members that ran; KB_VERDICT_NONE counts failures */
	size_t blocked;                                 /* not run, because their device is missing */
	size_t refused;                                 /* could not be run */
	size_t left;                                    /* beyond the budget, or lost by Slurm */
	size_t passed_over;                             /* skipped: the stored run failed, or there is no code */
	bool on_other_hardware;
	double ratio; /* the geometric mean of new over stored, of those that have one; else NaN */
	char correctness[16];
	size_t claim_count; /* those that were asked for */
	kb_claim *claims;
	kb_written attestation;
	size_t explained;      /* of the slower and faster members, those that the machine explains */
	size_t *claim_indexes; /* for each of `claims`, its index in the collection */
} kb_review;

/* Gets a member with its comparison or its error, the other being NULL. */
typedef void (*kb_member_fn)(const kb_bundle *member, const kb_comparison *comparison, const kb_error *error,
                             void *context);

/*
 * Rerun a collection's members as kb_rerun would, alternating the launches of each claim's implementation and baseline.
 * If `options->key` is set, finished tasks are saved in the output folder so that a later call can resume, and one
 * attestation is written there.
 */
KB_API kb_status kb_review_run(kb_review **out, const kb_bundle *collection, const kb_options *options,
                               kb_member_fn each, void *context, kb_error *err);
KB_API void kb_review_free(kb_review *review);

/* Run the task of such a rerun that `part` names, for `options->worker`, and save its result in the output folder. */
KB_API kb_status kb_review_part(const kb_bundle *collection, const char *part, const kb_options *options,
                                kb_error *err);

/* Lists, reports and citations. Text returned through `char **` is safe for a terminal, and the caller frees it. */

/* An index of several bundles: their runs, each with the attestations that name it. */
typedef struct kb_catalog kb_catalog;

/* `bundles` must outlive it. `options->only` and `options->where` pick among the runs. */
KB_API kb_status kb_catalog_open(kb_catalog **out, const kb_bundle *const *bundles, size_t count,
                                 const kb_options *options, kb_error *err);
KB_API void kb_catalog_free(kb_catalog *catalog);

typedef struct {
	const kb_bundle *bundle;
	const char *path;    /* of its file, or its collection's */
	const char *group;   /* the digest that runs share if they can be ranked together */
	const char *heading; /* that group in words */
	const char *implementation;
	size_t rank; /* from 1, and equal for a tie; 0 without a timing */
	bool is_tied;
	kb_estimate time_ns;
	const char *attested; /* such as "2 reproduced; the author's own: 1 reproduced"; empty if there are none */
	size_t attestation_count;
	const kb_bundle *const *attestations;
} kb_listed;

/* By group and rank. The list is owned by `catalog`, and its text is safe for a terminal. */
KB_API const kb_listed *kb_catalog_list(size_t *count, const kb_catalog *catalog);

/* The attestations of the run or collection with this id, the oldest first. Anyone can make one. */
KB_API const kb_bundle *const *kb_catalog_attestations(size_t *count, const kb_catalog *catalog, const char *id);

/* Whether it is the author's own: inside a collection of runs, or signed with the key of its subject or of that one's
 * collection. */
KB_API bool kb_catalog_is_authors_own(const kb_catalog *catalog, const kb_bundle *attestation);
/* Call `row` for each attestation of this run or collection. */
KB_API void kb_catalog_describe_attestations(const kb_catalog *catalog, const kb_bundle *subject, kb_row_fn row,
                                             void *context);

/* By `options->format`: "csv" (the default), "kernelindex" or "latex". */
KB_API kb_status kb_catalog_export(char **out, const kb_catalog *catalog, const kb_options *options, kb_error *err);

/* Add a paragraph of plain text to the head of the report, such as what was left out of it and why. */
KB_API kb_status kb_catalog_remark(kb_catalog *catalog, const char *text, kb_error *err);

/* Name an input that failed a check and is not in the catalog. The report then says so, and is not headed "verified".
 */
KB_API kb_status kb_catalog_leave_out(kb_catalog *catalog, const char *name, kb_error *err);
/* One HTML page that needs no network or script. */
KB_API kb_status kb_catalog_report(char **out, const kb_catalog *catalog, kb_error *err);

/* By `options->format`: "bibtex" (the default), "biblatex", "text", "cff", "zenodo" or "appendix". */
KB_API kb_status kb_bundle_cite(char **out, const kb_bundle *bundle, const kb_options *options, kb_error *err);

/* Write such text as a file, whole or not at all. Without `replace`, a file there with other content is an error. */
KB_API kb_status kb_text_save(const char *path, const char *text, bool replace, kb_error *err);

/* What this machine can do */

typedef enum {
	KB_FINDING_OK,
	KB_FINDING_DIFFERS,  /* it runs, but the build or the timing may differ */
	KB_FINDING_NO_MATCH, /* not the bundle's device */
	KB_FINDING_MISSING,
	KB_FINDING_UNKNOWN /* it could not be checked */
} kb_finding_state;

/* All text is safe for a terminal, and may be empty. */
typedef struct {
	const char *item, *needed, *found, *advice;
	kb_finding_state state;
} kb_finding;

/* Call `each` with what this machine has, and what `bundle` needs unless it is NULL. None of its code is executed. */
typedef void (*kb_finding_fn)(const kb_finding *finding, void *context);
KB_API kb_status kb_doctor(const kb_bundle *bundle, const kb_options *options, kb_finding_fn each, void *context,
                           kb_error *err);

/*
 * Describe the compilers and packages of a bundle or collection in `options->output_folder`. With `create`, install
 * them there too, for the option `env`; that needs the network, and is KB_EUNVOUCHED as for kb_rerun. `each` is told
 * what arrived, and what could not be had exactly.
 */
KB_API kb_status kb_env(const kb_bundle *bundle, const kb_options *options, kb_finding_fn each, void *context,
                        kb_error *err);

#ifdef __cplusplus
}
#endif

#endif
