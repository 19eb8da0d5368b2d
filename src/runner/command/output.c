#include "runner/command/output.h"

#include "archive/layout.h"
#include "formats/output.h"
#include "runner/command/cases.h"
#include "sandbox/scrub.h"

#include <stdio.h>
#include <unistd.h>

/* Every case's bundle has a copy, so they share an allowance. */
#define KEPT_BY_ALL_CASES (16 * KB_MIB)
#define KEPT_AT_LEAST ((size_t)4096)

kb_status kb_launch_output_clear(kb_launch_output *out, const kb_execution *run, kb_error *err)
{
	const char *file = run->result.plan.recipe.command.output, *work = run->space.sandbox.work;
	char path[PATH_MAX];
	uint64_t size;
	int fd;

	if (file == NULL || !kb_path_resolve(out->path, run->space.folder, file))
		out->path[0] = '\0';
	if (out->path[0] == '\0' || kb_file_open_beneath(&fd, &size, work, out->path, err) != KB_OK)
		return KB_OK;
	close(fd);
	KB_PASS(kb_path_join(path, work, out->path, err));
	return unlink(path) == 0 ? KB_OK : kb_fail_errno(err, out->path);
}

kb_status kb_launch_output_load(kb_launch_output *output, const kb_execution *run, kb_error *err)
{
	const kb_sandbox *sandbox = &run->space.sandbox;

	if (output->path[0] == '\0')
		return KB_OK;
	if (kb_file_read_beneath(&output->file, sandbox->work, output->path, sandbox->limits.output_bytes, err) !=
	    KB_OK)
		return kb_fail(err, KB_EINPUT, "the program did not write its output: %s", err->message);
	kb_scrub_paths(&output->file, sandbox);
	return KB_OK;
}

static kb_status read_rows(kb_program_cases *out, const kb_execution *run, const kb_buf *text, bool warns,
                           kb_error *err)
{
	kb_arena arena = {0};
	const kb_plan whole = kb_plan_whole(&run->result.plan, &arena);
	kb_rows rows = {out, &whole, &whole.recipe.command, .listener = warns ? run->listener : (kb_listener){0}};
	kb_status rc = kb_output_read_rows(&rows, text, err);

	kb_arena_dispose(&arena);
	return rc;
}

static void suggest_joining(const kb_execution *run, const kb_exit *ending, kb_error *err)
{
	kb_program_cases cases = {0};
	kb_error ignored;

	if (read_rows(&cases, run, &ending->log, false, &ignored) == KB_OK)
		kb_error_format(err, KB_EINPUT,
		                "%s; the times are on standard error, so make \"run\" "
		                "[\"sh\", \"-c\", \"\\\"$@\\\" 2>&1\", \"sh\", followed by its present words]",
		                err->message);
	kb_program_dispose(&cases);
}

kb_status kb_launch_output_read(kb_execution *run, kb_launch_output *output, int launch, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	const kb_output_format *format = kb_output_format_named(command->format);
	bool is_file = output->path[0] != '\0';
	const char *source = is_file ? command->output : "standard output";
	const kb_buf *text = is_file ? &output->file : &output->ending.out;
	kb_program_cases cases = {0};
	char folder[PATH_MAX];
	kb_status rc;

	if (format->read_launch != NULL)
		return format->read_launch(&run->result.samples, text, source,
		                           kb_unit_ns(kb_text_or(command->unit, "ns")), err);
	if (format->read_rows != NULL)
		rc = read_rows(&cases, run, text, launch == 0, err);
	else
		rc = kb_output_read_cases(
		        &cases, command->format, text,
		        (kb_output_place){run->space.sandbox.work,
		                          is_file ? kb_path_parent(folder, output->path) : run->space.folder},
		        err);
	if (rc == KB_EINPUT && format->read_rows != NULL && !is_file)
		suggest_joining(run, &output->ending, err);
	KB_TRY(kb_within(rc, err, "%s", source));
	rc = kb_cases_add_launch(run, &cases, err);
done:
	kb_program_dispose(&cases);
	return rc;
}

static kb_status keep(kb_execution *run, const kb_buf *printed, const char *launch, const char *name, kb_error *err)
{
	size_t share = KEPT_BY_ALL_CASES / (run->cases.list.count + 1), most = share < KB_LOG_MAX ? share : KB_LOG_MAX;
	size_t half = (most > KEPT_AT_LEAST ? most : KEPT_AT_LEAST) / 2;
	char path[PATH_MAX], slugs[2][100];
	kb_buf text = {0};
	kb_status rc;

	if (printed->len == 0 || run->space.withholds_text)
		return KB_OK;
	kb_buf_add(&text, printed->data, printed->len > 2 * half ? half : printed->len);
	if (printed->len > 2 * half) {
		kb_buf_puts(&text, "\n[...]\n");
		kb_buf_add(&text, printed->data + printed->len - half, half);
	}
	kb_scrub_prose(&text, &run->space.sandbox);
	snprintf(path, sizeof path, KB_PAYLOAD "logs/%s-%s", kb_text_slug(slugs[0], sizeof slugs[0], launch, ""),
	         kb_text_slug(slugs[1], sizeof slugs[1], name, "._"));
	rc = kb_fileset_put_buf(&run->space.files, path, &text, err);
	kb_buf_dispose(&text);
	return rc;
}

/* Once plain lines have been read, samples.json has all that they say. */
kb_status kb_launch_output_keep(kb_execution *run, const kb_launch_output *output, const char *name, kb_error *err)
{
	bool is_file = output->path[0] != '\0',
	     is_samples = kb_output_format_named(run->result.plan.recipe.command.format)->read_launch != NULL &&
	                  run->status == KB_RUN_PASSED;

	if (is_file || !is_samples)
		KB_PASS(keep(run, &output->ending.out, name, "stdout.txt", err));
	return is_file && !is_samples ? keep(run, &output->file, name, kb_path_name(output->path), err) : KB_OK;
}

void kb_launch_output_dispose(kb_launch_output *output)
{
	kb_exit_dispose(&output->ending);
	kb_buf_dispose(&output->file);
}
