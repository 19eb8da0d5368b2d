/* A pin ties the sources that come from one git repository to a commit. */
#ifndef KB_MODEL_PIN_H
#define KB_MODEL_PIN_H

#include "base/fields.h"

#include <limits.h>

typedef struct {
	const char *path, *sha256;
} kb_listed_file;
typedef KB_ARRAY(kb_listed_file) kb_listed_files;

/* Paths start at the repository's top. */
typedef struct {
	const char *name; /* of its folder in data/sources/ */
	const char *algorithm;
	const char *commit, *url;   /* each may be NULL */
	kb_texts unproven;          /* in the bundle, but not said to be in the commit */
	kb_listed_files references; /* in the commit, but left out of the bundle */
	kb_pairs links;             /* the symbolic links on the way to a source, with their targets */
	kb_pairs spellings;         /* the sources whose names the repository has decomposed, with those names */
	kb_texts lfs;               /* the commit has only a Git LFS pointer to these */
} kb_pin;
typedef KB_ARRAY(kb_pin) kb_pins;

extern const kb_field kb_pin_fields[], kb_listed_file_fields[];

/* The pin that the source "REPO/PATH" belongs to, or NULL. */
const kb_pin *kb_pins_find(const kb_pins *pins, const char *source);

/* The path of the source "REPO/PATH" as a clone has it. */
const char *kb_pins_spell(char out[PATH_MAX], const kb_pins *pins, const char *source);

#endif
