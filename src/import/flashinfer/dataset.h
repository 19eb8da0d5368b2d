/* The folder in which a trace's definition, solution and stored inputs lie. Faults are KB_EINPUT. */
#ifndef KB_IMPORT_FLASHINFER_DATASET_H
#define KB_IMPORT_FLASHINFER_DATASET_H

#include "import/importer.h"

typedef enum { KB_DEFINITIONS, KB_SOLUTIONS, KB_DATASET_PARTS } kb_dataset_part;

/* Starts as {0}. */
typedef struct {
	char root[PATH_MAX];
	const kb_repository *clone;      /* that holds it; its `head` is NULL if there is none */
	kb_list files[KB_DATASET_PARTS]; /* the JSON files that may be of each part, below the root */
	json_t *documents;               /* those that have been read, by path; a string says why one is not JSON */
} kb_dataset;

/* The nearest folder from `folder` upwards that has definitions/ and solutions/. */
bool kb_dataset_find_root(char out[PATH_MAX], const char *folder);

/* Open the clone of --repo, or else the dataset around `folder`, or else that folder alone. */
kb_status kb_dataset_open(kb_dataset *out, kb_importer *importer, const char *folder, kb_error *err);
void kb_dataset_dispose(kb_dataset *dataset);

/* The files below `root`/`folder` whose names end in .json or .jsonl, in order. */
kb_status kb_dataset_list(kb_list *out, const char *root, const char *folder, kb_error *err);

typedef struct {
	const char *path; /* below the root */
	const json_t *document;
} kb_dataset_entry;

/* Find a definition, or one of its solutions if `solution` is not NULL. The dataset owns what is found. */
kb_status kb_dataset_find(kb_dataset_entry *out, kb_dataset *dataset, const char *definition, const char *solution,
                          kb_error *err);

/* Start the draft's sources, with the dataset's licence. */
kb_status kb_dataset_pin(kb_draft *draft, const kb_dataset *dataset, kb_error *err);

/*
 * Pack a file of the dataset as it is on disk, through any link. It is proven if the clone's HEAD has it so. `sha256`
 * may be NULL.
 */
kb_status kb_dataset_pack(const char **sha256, kb_draft *draft, const kb_dataset *dataset, const char *path,
                          kb_error *err);

/* Pack a file that the dataset lacks, as if it lay at `path` there. */
kb_status kb_dataset_pack_text(kb_draft *draft, const kb_dataset *dataset, const char *path, const char *text,
                               kb_error *err);

#endif
