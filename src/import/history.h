/* The committed versions of one of KernelBench's timing files. */
#ifndef KB_IMPORT_HISTORY_H
#define KB_IMPORT_HISTORY_H

#include "import/reported.h"

#define KB_TIMINGS "results/timing/"

typedef struct {
	git_commit *commit;  /* that wrote it */
	char path[PATH_MAX]; /* in that commit */
	json_t *levels;      /* NULL if it is no JSON */
	bool is_indented;
} kb_revision;

/* Starts as {0}. Versions are read as they are needed, from the newest back. */
typedef struct {
	char asked[PATH_MAX];
	char path[PATH_MAX]; /* in `next` */
	git_commit *next;    /* NULL once there is no more history */
	kb_revision *versions;
	size_t count, capacity;
} kb_history;

/* Turn to "HOST/FILE.json" of the KernelBench that lies in `folder` of the clone, unless that is open already. */
kb_status kb_history_open(kb_history *history, const kb_repository *clone, const char *folder, const char *name,
                          kb_error *err);

/* Read the newest version, so that a fault of the clone is told once and not for every entry. */
kb_status kb_history_check(kb_history *history, kb_error *err);

/* The newest version with exactly this entry, valid until the next call. KB_ECLAIM if none has its figures. */
kb_status kb_history_find(const kb_revision **out, kb_history *history, const kb_entry *entry, kb_error *err);

void kb_history_dispose(kb_history *history);

#endif
