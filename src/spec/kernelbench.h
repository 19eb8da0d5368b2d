/* How KernelBench names and arranges its problems and generated candidates. */
#ifndef KB_SPEC_KERNELBENCH_H
#define KB_SPEC_KERNELBENCH_H

#include "base/buf.h"

#include <limits.h>

#define KB_PROBLEMS "KernelBench"
#define KB_EVAL_RESULTS "eval_results.json"
#define KB_CANDIDATE_NAMES "level_L_problem_P_sample_S_kernel.py"

typedef struct {
	int level, problem, sample;
} kb_candidate;

/* Whether `name` is like KB_CANDIDATE_NAMES. */
bool kb_candidate_parse(kb_candidate *out, const char *name);
void kb_candidate_file(char out[NAME_MAX + 1], kb_candidate candidate);
/* The name of its bundle, after the folder that it was generated into. */
void kb_candidate_name(char out[NAME_MAX + 1], const char *folder, kb_candidate candidate);

/* A folder of generated candidates. Starts as {0}. */
typedef struct {
	char path[PATH_MAX]; /* with no link in it */
	kb_candidate *items; /* by level, problem and sample */
	size_t count, capacity;
	char dtype[8]; /* what generation_config.yaml asked for; empty if unknown */
} kb_candidates;

kb_status kb_candidates_open(kb_candidates *out, const char *folder, kb_error *err);
void kb_candidates_dispose(kb_candidates *candidates);

/* The real path of one of their files, which may be a symbolic link. KB_EINPUT if that leads to no candidate. */
kb_status kb_candidate_locate(char out[PATH_MAX], const kb_candidates *candidates, const char *file, kb_error *err);

/* Among the files of a level's folder, the one for the candidate's problem. */
kb_status kb_problem_pick(const char **out, const kb_list *names, kb_candidate candidate, kb_error *err);

/* A problem's name as a workload: "level1/19_ReLU", or the bare stem outside such a folder. */
void kb_problem_name(char out[PATH_MAX], const char *path);

/* Whether a key is "level" and a number. */
bool kb_is_level(const char *text);

/* Whether a folder has a level in it. A clone is called KernelBench too, but has none. */
bool kb_is_problem_folder(const char *folder);

/* Whether `only`, a NULL-terminated list of patterns, is empty or picks this file of this level. */
bool kb_problem_is_picked(const char *const *only, const char *level, const char *file);

#endif
