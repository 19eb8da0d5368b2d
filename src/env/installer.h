/* Running micromamba and uv, under the user's own settings for both. */
#ifndef KB_ENV_INSTALLER_H
#define KB_ENV_INSTALLER_H

#include "base/file.h"
#include "env/wanted.h"

/* Starts with the first five. */
typedef struct {
	kb_wanted *wanted;
	const char *folder; /* with no link in it */
	const char *prefix; /* the conda environment in that */
	const char *bwrap;  /* empty with --no-sandbox */
	kb_listener listener;
	char micromamba[PATH_MAX];
	const char *alias; /* the address under which the user's channels lie, or NULL for the usual one */
	kb_pairs planned;  /* the address and digest of each conda package to install, by name */
	kb_texts solved;   /* the specs of the stand-ins so far */
} kb_installer;

/* Run a program in the folder, and dispose of `argv`. KB_ETOOL if it fails. `printed` may be NULL. */
kb_status kb_installer_run(kb_buf *printed, const kb_installer *self, kb_list *argv, kb_error *err);

/* Turn KB_ETOOL into a warning: what could not be had is listed in the end, so the rest goes on. */
kb_status kb_installer_go_on(kb_status rc, const kb_installer *self, const char *what, const kb_error *err);

#endif
