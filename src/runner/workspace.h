/* The folders in which one case is built and timed, and the files of its bundle so far. */
#ifndef KB_RUNNER_WORKSPACE_H
#define KB_RUNNER_WORKSPACE_H

#include "archive/fileset.h"
#include "model/plan.h"
#include "sandbox/mounts.h"

/* Starts as {0}. */
typedef struct {
	kb_sandbox sandbox;
	char bag[PATH_MAX];    /* where the sources and their proof are put first, at their bundle paths */
	char folder[PATH_MAX]; /* the spec's folder, below the sandbox's root */
	kb_fileset files;
	kb_buf commands;        /* becomes build/commands.txt */
	kb_list environment;    /* a runner's own variables */
	kb_list secrets;        /* files that the code must not see */
	kb_list bundle_folders; /* and folders whose bundles it must not see */
	bool withholds_text;    /* sources are left out, and so are the logs and generated code that quote them */
} kb_workspace;

/* Read the bag into `files`, and give the code its copy, with what is pinned by reference from `clones`. */
kb_status kb_workspace_stage(kb_workspace *space, const kb_plan *plan, const char *const *clones, kb_error *err);

/* Cover the secrets and bundles. This must follow whatever shows the code more of this machine. */
void kb_workspace_hide(kb_workspace *space);

void kb_workspace_dispose(kb_workspace *space);

#endif
