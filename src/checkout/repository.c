#include "checkout/repository.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
	if (strstr(git_cause(), "objectformat") != NULL || strstr(git_cause(), "object format") != NULL)
		return kb_fail(err, KB_EINPUT, "is in a SHA-256 repository; commit the sources to a SHA-1 one");
	if (strstr(git_cause(), "refstorage") != NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "is in a repository that keeps its branches as a reftable, which kbundle cannot read; "
		        "run git refs migrate --ref-format=files there, or use a copy from git clone --ref-format=files");
	if (code == GIT_ENOTFOUND)
		return kb_fail(err, KB_EINPUT,
		               "is in no git repository; run git init and commit the sources, "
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

/* libgit2 may call another user's repository missing, so look for one whenever it opens none. */
static kb_status check_owner(const char *real, kb_error *err)
{
	char folder[PATH_MAX], marker[PATH_MAX + 8];
	struct stat top, inner;

	for (snprintf(folder, sizeof folder, "%s", real);; kb_path_parent(folder, folder)) {
		snprintf(marker, sizeof marker, "%s/.git", folder);
		if (stat(marker, &inner) == 0 && stat(folder, &top) == 0)
			break;
		if (kb_text_equal(folder, "/"))
			return KB_OK;
	}
	if (top.st_uid == geteuid() && inner.st_uid == geteuid())
		return KB_OK;
	return kb_fail(
	        err, KB_EINPUT,
	        "is in another user's repository; if you trust it, run git config --global --add safe.directory with exactly this path, as * is not enough: %s",
	        folder);
}

/* `*code` is libgit2's, and `real` the folder with no link in its path. */
static kb_status open_git(int *code, char real[PATH_MAX], kb_repository *out, const char *folder, kb_error *err)
{
	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	if (git_libgit2_init() < 0)
		return kb_fail_git(err, "cannot start");
	out->started = true;
#if LIBGIT2_VER_MAJOR > 1 || LIBGIT2_VER_MINOR >= 3
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS,
	                 (const char *[]){"worktreeconfig", "partialclone", "relativeworktrees"}, (size_t)3);
#endif
	*code = git_repository_open_ext(&out->git, real, GIT_REPOSITORY_OPEN_CROSS_FS, NULL);
	return *code != 0 && strstr(git_cause(), "format") == NULL ? check_owner(real, err) : KB_OK;
}

/* False if `real` is not in the working tree. */
static bool place_folder(kb_repository *out, const char *real)
{
	const char *workdir = git_repository_workdir(out->git), *below;

	if (workdir == NULL || realpath(workdir, out->top) == NULL || !kb_path_within(real, out->top))
		return false;
	below = real + strlen(out->top);
	snprintf(out->folder, sizeof out->folder, "%s", below + (*below == '/'));
	return true;
}

kb_status kb_repository_open(kb_repository *out, const char *folder, bool lenient, kb_error *err)
{
	char real[PATH_MAX];
	int code;

	KB_PASS(open_git(&code, real, out, folder, err));
	if (code == GIT_ENOTFOUND && lenient)
		return kb_repository_none(out, real, err);
	if (code != 0)
		return explain(code, folder, err);
	if (!place_folder(out, real))
		return kb_fail(err, KB_EINPUT, "is not in its repository's working tree; use an ordinary clone");
	return open_head(out, lenient, err);
}

kb_status kb_repository_none(kb_repository *out, const char *folder, kb_error *err)
{
	return realpath(folder, out->top) != NULL ? KB_OK : kb_fail_errno(err, folder);
}

kb_status kb_clone_open(kb_repository *out, const char *folder, kb_error *err)
{
	char real[PATH_MAX];
	kb_status rc;
	int code;

	KB_PASS(open_git(&code, real, out, folder, err));
	if (code == GIT_ENOTFOUND)
		return kb_fail(err, KB_EINPUT, "%s: is not a git clone; a downloaded archive has no commits", folder);
	if (code == 0)
		place_folder(out, real);
	rc = code == 0 ? open_head(out, true, err) : explain(code, folder, err);
	return kb_within(rc, err, "%s", folder);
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

static void write_url(kb_buf *out, const kb_repository *repository)
{
	git_remote *remote = NULL;
	git_strarray names = {0};

	if (git_remote_lookup(&remote, repository->git, "origin") != 0 &&
	    git_remote_list(&names, repository->git) == 0 && names.count == 1)
		git_remote_lookup(&remote, repository->git, names.strings[0]);
	if (remote != NULL && git_remote_url(remote) != NULL)
		write_public_url(out, git_remote_url(remote));
	git_remote_free(remote);
	git_strarray_dispose(&names);
}

kb_pin kb_repository_pin(const kb_repository *repository, const git_commit *commit, const char *name, kb_arena *arena)
{
	kb_pin pin = {.name = name, .algorithm = "sha1"};
	kb_buf url = {0};

	if (commit == NULL)
		return pin;
	write_url(&url, repository);
	pin.commit = kb_arena_copy(arena, git_oid_tostr_s(git_commit_id(commit)));
	pin.url = kb_arena_clip(arena, kb_buf_text(&url), 2000);
	kb_buf_dispose(&url);
	return pin;
}

kb_status kb_git_object_read(kb_buf *out, git_repository *git, const git_oid *id, kb_error *err)
{
	git_odb_object *object = NULL;
	git_odb *odb = NULL;
	bool found = git_repository_odb(&odb, git) == 0 && git_odb_read(&object, odb, id) == 0;

	if (found)
		kb_buf_add(out, git_odb_object_data(object), git_odb_object_size(object));
	git_odb_object_free(object);
	git_odb_free(odb);
	return found ? kb_buf_check(out, err) : kb_fail_git(err, git_oid_tostr_s(id));
}

bool kb_repository_is_pushed(const kb_repository *repository)
{
	const git_oid *head = git_commit_id(repository->head);
	git_reference_iterator *branches = NULL;
	bool pushed = false;
	const char *name;
	git_oid tip;

	git_reference_iterator_glob_new(&branches, repository->git, "refs/remotes/*");
	while (!pushed && branches != NULL && git_reference_next_name(&name, branches) == 0)
		pushed = git_reference_name_to_id(&tip, repository->git, name) == 0 &&
		         (git_oid_equal(&tip, head) || git_graph_descendant_of(repository->git, &tip, head) == 1);
	git_reference_iterator_free(branches);
	return pushed;
}

void kb_repository_identities(kb_list *out, const kb_repository *repository)
{
	git_signature *user = NULL;
	kb_buf url = {0};

	if (repository->git != NULL && git_signature_default(&user, repository->git) == 0) {
		kb_list_add(out, user->name);
		kb_list_add(out, user->email);
	}
	if (repository->head != NULL) {
		kb_list_add(out, git_commit_author(repository->head)->name);
		kb_list_add(out, git_commit_author(repository->head)->email);
		kb_list_add(out, git_oid_tostr_s(git_commit_id(repository->head)));
		write_url(&url, repository);
		/* Without its scheme and ending, as a README would give it too. */
		kb_buf_truncate(&url, url.len - (kb_text_ends(kb_buf_text(&url), ".git") ? 4 : 0));
		kb_list_add(out,
		            strstr(kb_buf_text(&url), "://") != NULL ? strstr(url.data, "://") + 3 : kb_buf_text(&url));
	}
	kb_buf_dispose(&url);
	git_signature_free(user);
}
