#include "pin/repository.h"

#include "base/text.h"

#include <stdlib.h>

static const char *git_cause(void)
{
	const git_error *last = git_error_last();

	return last != NULL ? last->message : "unknown error";
}

void kb_error_from_git(kb_error *err, const char *what)
{
	kb_error_format(err, KB_EINPUT, "%s: git: %s", what, git_cause());
}

static kb_status explain(int code, const char *folder, kb_error *err)
{
	if (strstr(git_cause(), "not owned") != NULL)
		return kb_fail(err, KB_EINPUT, "%s; run git config --global --add safe.directory with that path",
		               git_cause());
	if (strstr(git_cause(), "objectformat") != NULL || strstr(git_cause(), "object format") != NULL)
		return kb_fail(err, KB_EINPUT, "is in a SHA-256 repository; commit the sources to a SHA-1 one");
	if (code == GIT_ENOTFOUND)
		return kb_fail(err, KB_EINPUT,
		               "is in no git repository of yours; run git init and commit the sources, "
		               "or pack them unproven with --allow-dirty");
	return kb_fail_git(err, folder);
}

static kb_status open_head(kb_repository *out, bool lenient, kb_error *err)
{
	git_oid id;

	if (git_repository_head_unborn(out->git) == 1) {
		if (lenient)
			return KB_OK;
		return kb_fail(err, KB_EINPUT,
		               "the repository has no commit yet; commit the sources, "
		               "or pack them unproven with --allow-dirty");
	}
	if (git_reference_name_to_id(&id, out->git, "HEAD") != 0 || git_commit_lookup(&out->head, out->git, &id) != 0)
		return kb_fail_git(err, "HEAD");
	return KB_OK;
}

kb_status kb_repository_open(kb_repository *out, const char *folder, bool lenient, kb_error *err)
{
	const char *workdir, *below;
	char real[PATH_MAX];
	int code;

	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	if (git_libgit2_init() < 0)
		return kb_fail_git(err, "cannot start");
	out->started = true;
#if LIBGIT2_VER_MAJOR > 1 || LIBGIT2_VER_MINOR >= 3
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, (const char *[]){"worktreeconfig"}, (size_t)1);
#endif
	code = git_repository_open_ext(&out->git, real, GIT_REPOSITORY_OPEN_CROSS_FS, NULL);
	if (code == GIT_ENOTFOUND && lenient)
		return kb_path_join(out->top, "", real, err);
	if (code != 0)
		return explain(code, folder, err);
	workdir = git_repository_workdir(out->git);
	if (workdir == NULL || realpath(workdir, out->top) == NULL || !kb_path_within(real, out->top))
		return kb_fail(err, KB_EINPUT, "is not in its repository's working tree; use an ordinary clone");
	below = real + strlen(out->top);
	KB_PASS(kb_path_join(out->folder, "", below + (*below == '/'), err));
	return open_head(out, lenient, err);
}

void kb_repository_dispose(kb_repository *repository)
{
	git_commit_free(repository->head);
	git_repository_free(repository->git);
	if (repository->started)
		git_libgit2_shutdown();
}

static void write_public_url(kb_buf *out, const char *url)
{
	const char *separator = strstr(url, "://"), *host = separator != NULL ? separator + 3 : url;
	const char *user_end = strrchr(host, '@');

	/* Without a scheme, only git's "host:path" is remote. */
	if (kb_text_starts(url, "file:") || strstr(url, "::") == url + strcspn(url, ":/") ||
	    (separator == NULL && url[strcspn(url, ":/")] != ':'))
		return;
	/* An '@' beyond the host may end a password or be part of the path, so neither reading is safe. */
	if (user_end != NULL && user_end > host + strcspn(host, separator != NULL ? "/?#" : ":"))
		return;
	kb_buf_add(out, url, (size_t)(host - url));
	if (user_end != NULL)
		host = user_end + 1;
	kb_buf_add(out, host, strcspn(host, "?#"));
}

void kb_repository_url(kb_buf *out, const kb_repository *repository)
{
	git_remote *remote = NULL;
	git_strarray names = {0};

	if (repository->git == NULL)
		return;
	if (git_remote_lookup(&remote, repository->git, "origin") != 0 &&
	    git_remote_list(&names, repository->git) == 0 && names.count == 1)
		git_remote_lookup(&remote, repository->git, names.strings[0]);
	if (remote != NULL && git_remote_url(remote) != NULL)
		write_public_url(out, git_remote_url(remote));
	git_remote_free(remote);
	git_strarray_dispose(&names);
}

void kb_repository_people(kb_list *out, const kb_repository *repository)
{
	git_signature *user = NULL;

	if (repository->git != NULL && git_signature_default(&user, repository->git) == 0) {
		kb_list_add(out, user->name);
		kb_list_add(out, user->email);
	}
	if (repository->head != NULL) {
		kb_list_add(out, git_commit_author(repository->head)->name);
		kb_list_add(out, git_commit_author(repository->head)->email);
	}
	git_signature_free(user);
}
