#include "review/slurm.h"

#include "base/output.h"
#include "base/stream.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* Slurm's own limit on an array is 1,001 jobs by default. */
enum { JOBS_MAX = 1000, COMMAND_TIMEOUT_S = 300, FAILURES_MAX = 10, PAUSE_MAX_S = 30 };

#define ID_FILE "slurm.id"
#define SCRIPT "slurm.sh"

/* KB_ETOOL unless it succeeds. The caller disposes of `out` either way. */
static kb_status ask(kb_exit *out, const kb_list *argv, bool cleans_up, kb_error *err)
{
	kb_command command = {.argv = argv->items,
	                      .envp = environ,
	                      .split_stdout = true,
	                      .timeout_s = COMMAND_TIMEOUT_S,
	                      .cleans_up = cleans_up};
	char program[PATH_MAX];
	kb_buf why = {0};

	KB_PASS(kb_list_check(argv, err));
	if (!kb_program_find(program, argv->items[0]))
		return kb_fail(err, KB_ETOOL,
		               "%s is not on PATH; --slurm needs a machine from which jobs are submitted",
		               argv->items[0]);
	KB_PASS(kb_process_run(out, &command, err));
	if (kb_exit_is_success(out))
		return KB_OK;
	kb_exit_explain(&why, out, command.timeout_s);
	kb_error_format(err, KB_ETOOL, "%s: %s", argv->items[0], kb_buf_text(&why));
	kb_buf_dispose(&why);
	return KB_ETOOL;
}

static void add_cluster(kb_list *argv, const kb_slurm *self)
{
	if (self->cluster[0] != '\0')
		kb_list_printf(argv, "--clusters=%s", self->cluster);
}

/* Slurm forgets a job some minutes after its end. */
static kb_status is_queued(bool *queued, const kb_slurm *self, kb_error *err)
{
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_status rc;

	kb_list_words(&argv, "squeue --noheader --format=%i");
	add_cluster(&argv, self);
	kb_list_printf(&argv, "--jobs=%s", self->id);
	rc = ask(&ending, &argv, false, err);
	/* With a cluster it prints that cluster's name even if there is no job, and a site may add a banner. */
	*queued = false;
	for (const char *line = kb_buf_text(&ending.out); *line != '\0'; line = kb_text_next_line(line))
		*queued |= kb_text_starts(line, self->id) && strchr("_\n", line[strlen(self->id)]) != NULL;
	if (rc == KB_ETOOL && strstr(kb_buf_text(&ending.log), "Invalid job id") != NULL)
		rc = KB_OK;
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

/* The last line that is "ID" or "ID;CLUSTER". A site's wrapper may print a banner or a notice around it. */
static void take_id(kb_slurm *self, const kb_buf *text)
{
	for (const char *line = kb_buf_text(text); *line != '\0'; line = kb_text_next_line(line)) {
		size_t digits = strspn(line, "0123456789"), len = strcspn(line, " \t\r\n");

		if (digits == 0 || (digits < len && line[digits] != ';') ||
		    strchr("\n", line[len + strspn(line + len, " \t\r")]) == NULL)
			continue;
		snprintf(self->id, sizeof self->id, "%.*s", (int)digits, line);
		snprintf(self->cluster, sizeof self->cluster, "%.*s", digits < len ? (int)(len - digits - 1) : 0,
		         line + digits + (digits < len));
	}
}

kb_status kb_slurm_adopt(bool *adopted, kb_slurm *slurm, kb_error *err)
{
	kb_buf text = {0};

	*adopted = false;
	if (kb_file_read_beneath(&text, slurm->checkpoint->folder, ID_FILE, KB_CHUNK, err) == KB_OK)
		take_id(slurm, &text);
	kb_buf_dispose(&text);
	return slurm->id[0] != '\0' ? is_queued(adopted, slurm, err) : KB_OK;
}

static void write_script(kb_buf *out, const kb_slurm *self, const kb_task *const *tasks, size_t count, size_t jobs)
{
	kb_buf_puts(out, "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n");
	for (size_t job = 0; job < jobs; job++) {
		kb_buf_printf(out, "%zu) set --", job);
		for (size_t i = job; i < count; i += jobs)
			kb_buf_printf(out, " %zu", tasks[i]->number);
		kb_buf_puts(out, " ;;\n");
	}
	kb_buf_puts(out, "esac\nfor part; do\n\t");
	for (const char *const *word = self->worker; *word != NULL; word++) {
		kb_text_put_quoted(out, *word);
		kb_buf_puts(out, " ");
	}
	kb_buf_puts(out, "\"$part\" >");
	kb_text_put_quoted(out, self->checkpoint->folder);
	kb_buf_puts(out, "/part-\"$part\".log 2>&1\ndone\n");
}

kb_status kb_slurm_submit(kb_slurm *slurm, const kb_task *const *tasks, size_t count, kb_error *err)
{
	size_t jobs = count < JOBS_MAX ? count : JOBS_MAX;
	char path[PATH_MAX], here[PATH_MAX];
	kb_exit ending = {0};
	kb_buf script = {0};
	kb_list argv = {0};
	kb_status rc;

	if (getcwd(here, sizeof here) == NULL)
		return kb_fail_errno(err, "the current folder");
	write_script(&script, slurm, tasks, count, jobs);
	KB_TRY(kb_path_join(path, slurm->checkpoint->folder, SCRIPT, err));
	KB_TRY(kb_output_save(path, &script, true, err));
	/* A later option wins, so the user's come after what they may change and before what they may not. */
	kb_list_words(&argv, "sbatch --job-name=kbundle --output=/dev/null");
	for (const char *const *option = slurm->sbatch; option != NULL && *option != NULL; option++)
		kb_list_add(&argv, *option);
	kb_list_words(&argv, "--parsable --nodes=1");
	kb_list_printf(&argv, "--array=0-%zu", jobs - 1);
	kb_list_printf(&argv, "--chdir=%s", here);
	kb_list_printf(&argv, "%s%s", path[0] == '/' ? "" : "./", path);
	if ((rc = ask(&ending, &argv, false, err)) == KB_ETOOL)
		unlink(path);
	KB_TRY(rc);
	take_id(slurm, &ending.out);
	if (slurm->id[0] == '\0')
		KB_TRY(kb_fail(err, KB_ETOOL,
		               "sbatch gave no job id, but may have submitted a job called kbundle; look with squeue"));
	kb_notify(slurm->listener, KB_NOTICE_PROGRESS, "submitted %zu task%s as Slurm job %s%s%s", count,
	          kb_plural(count), slurm->id, slurm->cluster[0] != '\0' ? " on " : "", slurm->cluster);
	KB_TRY(kb_path_join(path, slurm->checkpoint->folder, ID_FILE, err));
	kb_buf_truncate(&script, 0);
	kb_buf_printf(&script, "%s%s%s\n", slurm->id, slurm->cluster[0] != '\0' ? ";" : "", slurm->cluster);
	rc = kb_output_save(path, &script, true, err);
done:
	kb_exit_dispose(&ending);
	kb_buf_dispose(&script);
	kb_list_dispose(&argv);
	return rc;
}

kb_status kb_slurm_poll(bool *active, kb_slurm *slurm, kb_error *err)
{
	double until = kb_clock_s() + (slurm->pause_s = fmin(1.1 * slurm->pause_s + 0.2, PAUSE_MAX_S));
	kb_status rc;

	while (kb_clock_s() < until) {
		KB_PASS(kb_cancel_check(err));
		usleep(50000);
	}
	rc = is_queued(active, slurm, err);
	/* A busy controller may fail to answer for a while. */
	slurm->failures = rc == KB_ETOOL ? slurm->failures + 1 : 0;
	*active |= rc == KB_ETOOL;
	return rc == KB_ETOOL && slurm->failures < FAILURES_MAX ? KB_OK : rc;
}

void kb_slurm_cancel(const kb_slurm *slurm)
{
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_error err;

	kb_list_add(&argv, "scancel");
	add_cluster(&argv, slurm);
	kb_list_add(&argv, slurm->id);
	if (slurm->id[0] != '\0' && ask(&ending, &argv, true, &err) != KB_OK)
		kb_notify(slurm->listener, KB_NOTICE_WARNING, "Slurm job %s is still there: %s", slurm->id,
		          err.message);
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
}
