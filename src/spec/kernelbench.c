#include "spec/kernelbench.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

/* Read `word` and a number, and move past both. */
static bool read_number(int *out, const char **text, const char *word)
{
	size_t digits;

	if (!kb_text_starts(*text, word))
		return false;
	*text += strlen(word);
	digits = strspn(*text, DIGITS);
	if (digits == 0 || digits > 9 || (digits > 1 && **text == '0'))
		return false;
	*out = (int)strtol(*text, NULL, 10);
	*text += digits;
	return true;
}

bool kb_candidate_parse(kb_candidate *out, const char *name)
{
	return read_number(&out->level, &name, "level_") && read_number(&out->problem, &name, "_problem_") &&
	       read_number(&out->sample, &name, "_sample_") && kb_text_equal(name, "_kernel.py");
}

void kb_candidate_file(char out[NAME_MAX + 1], kb_candidate candidate)
{
	snprintf(out, NAME_MAX + 1, "level_%d_problem_%d_sample_%d_kernel.py", candidate.level, candidate.problem,
	         candidate.sample);
}

void kb_candidate_name(char out[NAME_MAX + 1], const char *folder, kb_candidate candidate)
{
	char slug[128];

	snprintf(out, NAME_MAX + 1, "%s-level%d-problem%d-sample%d",
	         kb_text_slug(slug, sizeof slug, kb_path_name(folder), "._"), candidate.level, candidate.problem,
	         candidate.sample);
}

static int by_numbers(const void *left, const void *right)
{
	const kb_candidate *a = left, *b = right;

	if (a->level != b->level)
		return a->level - b->level;
	return a->problem != b->problem ? a->problem - b->problem : a->sample - b->sample;
}

/* The file is flat YAML, of which this one line matters. */
static kb_status read_dtype(kb_candidates *self, kb_error *err)
{
	static const char key[] = "\nprecision:";
	char path[PATH_MAX];
	kb_buf text = {0};
	const char *value;
	kb_status rc;

	KB_PASS(kb_path_join(path, self->path, "generation_config.yaml", err));
	if (!kb_path_exists(path))
		return KB_OK;
	kb_buf_puts(&text, "\n");
	KB_TRY(kb_text_load(&text, path, KB_MIB, err));
	if ((value = strstr(text.data, key)) == NULL)
		goto done;
	value += strlen(key);
	value += strspn(value, " \t'\"");
	snprintf(self->dtype, sizeof self->dtype, "%.*s", (int)strcspn(value, " \t'\"#\n\x1a"), value);
	if (!kb_text_equal(self->dtype, "fp32") && !kb_text_equal(self->dtype, "fp16") &&
	    !kb_text_equal(self->dtype, "bf16"))
		rc = kb_fail(err, KB_EINPUT, "%s: the precision \"%s\" is not fp32, fp16 or bf16", path, self->dtype);
done:
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_candidates_open(kb_candidates *out, const char *folder, kb_error *err)
{
	kb_candidate found, *grown;
	kb_list names = {0};
	kb_status rc;

	if (realpath(folder, out->path) == NULL)
		return kb_fail_errno(err, folder);
	KB_TRY(kb_folder_list(&names, folder, err));
	for (size_t i = 0; i < names.count; i++) {
		if (!kb_candidate_parse(&found, names.items[i]))
			continue;
		if ((grown = kb_array_reserve(out->items, &out->capacity, out->count + 1, sizeof *grown)) == NULL)
			KB_TRY(kb_fail_memory(err));
		out->items = grown;
		out->items[out->count++] = found;
	}
	if (out->count > 0) {
		qsort(out->items, out->count, sizeof found, by_numbers);
		rc = read_dtype(out, err);
	}
done:
	kb_list_dispose(&names);
	return rc;
}

void kb_candidates_dispose(kb_candidates *candidates)
{
	free(candidates->items);
}

kb_status kb_candidate_locate(char out[PATH_MAX], const kb_candidates *candidates, const char *file, kb_error *err)
{
	char path[PATH_MAX];
	kb_buf text = {0};
	struct stat info;
	bool is_candidate;

	KB_PASS(kb_path_join(path, candidates->path, file, err));
	if (realpath(path, out) == NULL)
		return kb_fail(err, KB_EINPUT, "is a link that leads nowhere; restore its target, or remove it");
	/* A stranger's folder could link to a key, which would then be published. Stores of files drop the ending. */
	is_candidate = kb_text_ends(out, ".py") ||
	               (stat(out, &info) == 0 && S_ISREG(info.st_mode) &&
	                kb_text_load(&text, out, 16 * KB_MIB, err) == KB_OK && strstr(text.data, "ModelNew") != NULL);
	kb_buf_dispose(&text);
	return is_candidate ? KB_OK
	                    : kb_fail(err, KB_EINPUT,
	                              "is a link to %s, which is no Python file with a ModelNew; remove the link", out);
}

kb_status kb_problem_pick(const char **out, const kb_list *names, kb_candidate candidate, kb_error *err)
{
	char start[16];

	*out = NULL;
	snprintf(start, sizeof start, "%d_", candidate.problem);
	for (size_t i = 0; i < names->count; i++) {
		if (!kb_text_starts(names->items[i], start) || !kb_text_ends(names->items[i], ".py"))
			continue;
		if (*out != NULL)
			return kb_fail(err, KB_EINPUT, "both %s and %s are problem %d of level %d; remove one", *out,
			               names->items[i], candidate.problem, candidate.level);
		*out = names->items[i];
	}
	return *out != NULL ? KB_OK
	                    : kb_fail(err, KB_EINPUT, "the clone has no " KB_PROBLEMS "/level%d/%s*.py",
	                              candidate.level, start);
}

bool kb_is_level(const char *text)
{
	int level;

	return read_number(&level, &text, "level") && *text == '\0';
}

bool kb_is_problem_folder(const char *folder)
{
	kb_list names = {0};
	kb_error ignored;
	bool found = false;

	kb_folder_list(&names, folder, &ignored);
	for (size_t i = 0; i < names.count; i++)
		found |= kb_is_level(names.items[i]);
	kb_list_dispose(&names);
	return found;
}

void kb_problem_name(char out[PATH_MAX], const char *path)
{
	char folder[PATH_MAX];
	const char *level = kb_path_name(kb_path_parent(folder, path)), *file = kb_path_name(path);

	snprintf(out, PATH_MAX, "%s%s%.*s", kb_is_level(level) ? level : "", kb_is_level(level) ? "/" : "",
	         (int)strlen(file) - (kb_text_ends(file, ".py") ? 3 : 0), file);
}

/* A pattern may stop where the problem's number or its stem ends. */
static bool picks_file(const char *pattern, const char *file)
{
	char number[16], stem[NAME_MAX + 1];

	snprintf(number, sizeof number, "%.*s", (int)strspn(file, DIGITS), file);
	snprintf(stem, sizeof stem, "%.*s", (int)strlen(file) - (kb_text_ends(file, ".py") ? 3 : 0), file);
	return fnmatch(pattern, file, 0) == 0 || fnmatch(pattern, stem, 0) == 0 || fnmatch(pattern, number, 0) == 0;
}

static bool picks(const char *pattern, const char *level, const char *file)
{
	const char *slash = strchr(pattern, '/');
	char first[NAME_MAX + 1];

	if (slash == NULL)
		return kb_text_equal(pattern, level) || picks_file(pattern, file);
	snprintf(first, sizeof first, "%.*s", (int)(slash - pattern), pattern);
	return fnmatch(first, level, 0) == 0 && (slash[1] == '\0' || picks_file(slash + 1, file));
}

bool kb_problem_is_picked(const char *const *only, const char *level, const char *file)
{
	const char *const *pattern = only;

	if (pattern == NULL || *pattern == NULL)
		return true;
	while (*pattern != NULL && !picks(*pattern, level, file))
		pattern++;
	return *pattern != NULL;
}
