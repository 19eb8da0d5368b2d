/*
 * The folder in which a collection's rerun keeps what is done. Each finished task is a folder there, which has for each
 * member either a folder with its attestation or a JSON file with the reason why there is none.
 */
#ifndef KB_REVIEW_CHECKPOINT_H
#define KB_REVIEW_CHECKPOINT_H

#include "job/options.h"
#include "review/schedule.h"
#include "spec/settings.h"

typedef enum {
	KB_DOES_ALL, /* the tasks, and gathers them */
	KB_GATHERS,  /* what Slurm's jobs do */
	KB_DOES_PART /* as one such job */
} kb_checkpoint_role;

/* Starts with `role`. */
typedef struct {
	kb_checkpoint_role role;
	char top[PATH_MAX], folder[PATH_MAX];
	bool is_temporary, is_open;
	int stamp; /* holds the locks while it is open */
} kb_checkpoint;

/*
 * In the output folder if it is to `last`, and otherwise in TMPDIR. Other settings get another checkpoint. KB_EINPUT if
 * another rerun is using it; any number of parts may work beside the one that gathers them.
 */
kb_status kb_checkpoint_open(kb_checkpoint *out, const kb_bundle *collection, const kb_settings *settings,
                             const kb_job_options *options, bool last, kb_error *err);
void kb_checkpoint_close(kb_checkpoint *checkpoint, bool keep);

kb_status kb_checkpoint_task_path(char out[PATH_MAX], const kb_checkpoint *checkpoint, const kb_task *task,
                                  kb_error *err);

/* Whether the task has been finished at all, and whether with an attestation for each member. */
bool kb_checkpoint_has(const kb_checkpoint *checkpoint, const kb_task *task);
bool kb_checkpoint_has_all(const kb_checkpoint *checkpoint, const kb_task *task);

/* Why a member was not run. */
typedef struct {
	kb_error error;  /* KB_OK if it was */
	bool is_blocked; /* for want of its device */
} kb_refusal;

/* For the one who does a task, in its still temporary `folder`. */
kb_status kb_checkpoint_member_path(char out[PATH_MAX], const char *folder, size_t member, kb_error *err);
kb_status kb_checkpoint_refuse(const char *folder, size_t member, const kb_refusal *refusal, kb_error *err);

/* Give a finished task's attestation of one member, or else fill in `refusal`. */
kb_status kb_checkpoint_read(kb_bundle **out, kb_refusal *refusal, const kb_checkpoint *checkpoint, const kb_task *task,
                             const kb_bundle *collection, size_t member, kb_error *err);

#endif
