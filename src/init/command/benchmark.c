#include "init/command/benchmark.h"

#include "base/text.h"
#include "init/command/printed.h"
#include "init/command/sentence.h"
#include "init/search.h"
#include "init/sources.h"

#include <stdlib.h>

#define TIMER \
	"EventElapsedTime|chrono::|clock_gettime|gettimeofday|omp_get_wtime|perf_counter|time\\.time\\(|timeit|" \
	"elapsed_time|\\bTimer\\b|perf_report|(?i:bench\\w*\\()|" KB_PYTEST_BENCHMARK

enum { NO_PROGRAM = -1000, OTHERS_NAMED = 3 };

static bool is_program(const kb_project_file *file, const char *text)
{
	if (kb_has_ending(file->path, KB_COMPILED_FILES))
		return kb_search_has(text, KB_MAIN_FUNCTION "|^(BENCHMARK|NVBENCH_BENCH)\\w*\\(");
	if (kb_text_ends(file->path, ".sh"))
		return true;
	return !kb_has_ending(file->path, "setup.py __init__.py conftest.py") &&
	       kb_search_has(text, "__main__|^(print|for |with |\\w[\\w.]*\\()|" KB_PYTEST_BENCHMARK);
}

/* How many of its fixed texts are in the sample. */
static int likeness(const char *text, const char *sample, kb_arena *arena)
{
	kb_texts pieces = kb_search_all(text, "[\"'](?<it>[A-Za-z][^\"'%{\\\\\\n]{5,})", arena);
	int count = 0;

	KB_EACH (piece, pieces)
		count += count < 10 && strstr(sample, *piece) != NULL;
	return count;
}

static int score(kb_project *project, kb_project_file *file, const char *sample)
{
	const char *path = kb_project_relative(project, file->path), *name = kb_path_name(path), *text;
	kb_arena arena = {0};
	bool times, prints, is_framework;
	int points;

	if (!kb_project_owns(project, file) || !kb_has_ending(name, KB_COMPILED_FILES " .py .sh") ||
	    !is_program(file, text = kb_project_text(project, file)))
		return NO_PROGRAM;
	times = !kb_text_ends(name, ".sh") && kb_search_has(text, TIMER);
	/* What a framework prints can always be read. */
	is_framework = kb_search_has(text, "perf_report|^(BENCHMARK|NVBENCH_BENCH)\\w*\\(|" KB_PYTEST_BENCHMARK);
	prints = is_framework || kb_sentence_has_figure(kb_printed_sample(text, &arena));
	points = 4 * times + 4 * prints + 3 * kb_search_has(name, "(?i)bench|perf") +
	         2 * kb_search_has(path, "(?i)(bench|perf).*/") - 5 * kb_search_has(name, "(?i)plot|visuali|\\.sh$") -
	         (int)kb_search_all(path, "/", &arena).count;
	points += 2 * is_framework + (kb_text_ends(name, ".cu") || kb_search_has(text, "#include *.cuda"));
	points -= !times && strstr(text, "matplotlib") != NULL ? 8 : 0;
	if (sample != NULL)
		points += 3 * likeness(text, sample, &arena);
	kb_arena_dispose(&arena);
	/* A package's tests and tools are no benchmark. */
	if (!times && !prints && kb_has_ending(name, ".py .sh") && !kb_search_has(name, "(?i)bench") &&
	    kb_sources_find_package(project, project->folder) != NULL)
		return NO_PROGRAM;
	return points;
}

kb_project_file *kb_benchmark_choose(kb_project *project, const char *sample, bool is_quiet)
{
	struct {
		kb_project_file *file;
		int points;
	} best[1 + OTHERS_NAMED] = {0}, entry, displaced;
	kb_buf others = {0};
	size_t count = 0;

	KB_EACH (file, project->files) {
		entry.file = file;
		if ((entry.points = score(project, file, sample)) == NO_PROGRAM)
			continue;
		count++;
		for (size_t i = 0; i < KB_COUNT(best) && entry.file != NULL; i++)
			if (best[i].file == NULL || entry.points > best[i].points || entry.file != file) {
				displaced = best[i];
				best[i] = entry;
				entry = displaced;
			}
	}
	for (size_t i = 1; i < KB_COUNT(best) && best[i].file != NULL; i++)
		kb_text_put_listed(&others, kb_project_relative(project, best[i].file->path), i - 1,
		                   (count < KB_COUNT(best) ? count : KB_COUNT(best)) - 1, " or ");
	if (count > 1 && !is_quiet)
		kb_notify(project->listener, KB_NOTICE_PROGRESS,
		          "of %zu programs, %s looks most like the benchmark; for another, such as %s, "
		          "run init again with --benchmark FILE --force",
		          count, kb_project_relative(project, best[0].file->path), kb_buf_text(&others));
	kb_buf_dispose(&others);
	return best[0].file;
}

kb_status kb_benchmark_take(kb_project_file **out, kb_project *project, const char *given, kb_error *err)
{
	char real[PATH_MAX];

	*out = realpath(given, real) != NULL && kb_path_within(real, project->top) &&
	                       strlen(real) > strlen(project->top)
	               ? kb_project_at(project, "", real + strlen(project->top) + 1)
	               : kb_project_at(project, project->folder, given);
	if (*out == NULL)
		return kb_fail(err, KB_EINPUT, "--benchmark %s: is not a file of this repository, or git ignores it",
		               given);
	if (!kb_has_ending((*out)->path, KB_COMPILED_FILES " .py .sh"))
		return kb_fail(err, KB_EINPUT,
		               "--benchmark %s: expected the source of a CUDA, C, C++, Python or shell program", given);
	return KB_OK;
}

void kb_benchmark_ask_arguments(kb_project *project, kb_project_file *benchmark)
{
	kb_arena *arena = &project->arena;
	const char *text = kb_project_text(project, benchmark), *name = kb_project_relative(project, benchmark->path),
	           *test = kb_search_first(text,
	                                   "if ?\\(?\\s*(argc|len\\(sys\\.argv\\)) *(!=|<) *[2-9]"
	                                   "[^}]{0,400}?\\b(exit|return|SystemExit)\\b.*",
	                                   arena),
	           *usage = test != NULL ? kb_search_first(test, "\"(?<it>[^\"\\\\\\n]+)", arena) : NULL;
	kb_texts required = kb_search_all(text,
	                                  "add_argument\\(\\s*[\"'](?:(?<it>\\w+)[\"'](?![^)]*nargs)|"
	                                  "(?<it>-[\\w-]+)[\"'][^)]*required=True)",
	                                  arena);
	kb_buf names = {0};

	for (size_t i = 0; i < required.count; i++)
		kb_text_put_listed(&names, required.items[i], i, required.count, " and ");
	if (required.count > 0)
		kb_project_ask(project, "the arguments of %s, at the end of \"run\": it needs %s", name,
		               kb_buf_text(&names));
	else if (test != NULL)
		kb_project_ask(project, "the arguments of %s, at the end of \"run\"%s%s", name,
		               usage != NULL ? "; without them it says: " : "", kb_text_or(usage, ""));
	kb_buf_dispose(&names);
}
