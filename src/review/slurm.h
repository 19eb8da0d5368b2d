/* Having Slurm do a collection's tasks, as one job array. */
#ifndef KB_REVIEW_SLURM_H
#define KB_REVIEW_SLURM_H

#include "review/checkpoint.h"

/* Starts with the first four. */
typedef struct {
	const kb_checkpoint *checkpoint;
	const char *const *worker, *const *sbatch; /* as in kb_options */
	kb_listener listener;
	char id[32];       /* of the array */
	char cluster[128]; /* empty unless sbatch names one */
	unsigned failures;
	double pause_s;
} kb_slurm;

/* Take up the array that an earlier rerun left, if Slurm still has it. */
kb_status kb_slurm_adopt(bool *adopted, kb_slurm *slurm, kb_error *err);

/* Submit these tasks. Each runs on one node, and writes its log beside the checkpoint's tasks. */
kb_status kb_slurm_submit(kb_slurm *slurm, const kb_task *const *tasks, size_t count, kb_error *err);

/* Pause, for longer each time, and say whether any task is still queued or running. */
kb_status kb_slurm_poll(bool *active, kb_slurm *slurm, kb_error *err);

/* Works after kb_cancel too. */
void kb_slurm_cancel(const kb_slurm *slurm);

#endif
