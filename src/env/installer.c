#include "env/installer.h"

#include "process/process.h"

#include <unistd.h>

enum { TIMEOUT_S = 4 * 3600, NOTICE_EVERY_S = 15 };

kb_status kb_installer_run(kb_buf *printed, const kb_installer *self, kb_list *argv, kb_error *err)
{
	kb_command command = {.argv = argv->items,
	                      .envp = environ,
	                      .folder = self->folder,
	                      .split_stdout = printed != NULL,
	                      .timeout_s = TIMEOUT_S};
	double started = kb_clock_s(), told = started;
	kb_exit ending = {0};
	kb_process process;
	kb_buf why = {0};
	kb_status rc;

	KB_TRY(kb_list_check(argv, err));
	KB_TRY(kb_process_start(&process, &command, err));
	while (rc == KB_OK && kb_process_is_running(&process)) {
		rc = kb_process_advance(&process, err);
		if (kb_clock_s() - told > NOTICE_EVERY_S)
			kb_notify(self->listener, KB_NOTICE_PROGRESS, "%s: running, %.0f s so far",
			          kb_path_name(argv->items[0]), (told = kb_clock_s()) - started);
	}
	KB_TRY(kb_process_finish(&ending, &process, rc, err));
	if (printed != NULL)
		kb_buf_add(printed, kb_buf_text(&ending.out),
		           ending.out.len - kb_text_ends(kb_buf_text(&ending.out), "\n"));
	if (!kb_exit_is_success(&ending)) {
		kb_exit_explain(&why, &ending, TIMEOUT_S);
		rc = kb_fail(err, KB_ETOOL, "%s: %s", kb_path_name(argv->items[0]), kb_buf_text(&why));
	}
done:
	kb_buf_dispose(&why);
	kb_exit_dispose(&ending);
	kb_list_dispose(argv);
	*argv = (kb_list){0};
	return rc;
}

kb_status kb_installer_go_on(kb_status rc, const kb_installer *self, const char *what, const kb_error *err)
{
	if (rc == KB_ETOOL)
		kb_notify(self->listener, KB_NOTICE_WARNING, "could not install %s: %s", what, err->message);
	return rc == KB_ETOOL ? KB_OK : rc;
}
