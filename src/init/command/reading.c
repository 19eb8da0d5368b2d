#include "init/command/reading.h"

#include "base/canonical.h"
#include "formats/json.h"
#include "formats/output.h"
#include "init/command/benchmark.h"
#include "init/command/check.h"
#include "init/command/printed.h"
#include "init/command/sentence.h"
#include "init/command/table.h"
#include "init/command/words.h"
#include "init/search.h"

#define WRITER "csv\\.(Dict)?[wW]riter|to_csv|json\\.dump\\(|ofstream|fopen\\([^)]*\"[wa]"
#define PRINTS_TABLE "print_data\\s*=(?!\\s*False)"
#define BACKWARD KB_WORD("bwd|backward")
#define SAMPLE_ADVICE "save what the program prints and run kbundle init --sample FILE"

typedef struct {
	kb_project *project;
	kb_sources *sources;
	json_t *command;
	const char *source; /* the benchmark's, or "" */
} reader;

/* The first file that the benchmark leads to and that matches, or NULL. */
static kb_project_file *find_in_sources(const reader *self, const char *pattern)
{
	KB_EACH (file, self->sources->read)
		if (kb_has_ending((*file)->path, KB_C_FAMILY " .py") &&
		    kb_search_has(kb_project_text(self->project, *file), pattern))
			return *file;
	return NULL;
}

static void add_argument(const reader *self, const char *word)
{
	json_t *run = json_object_get(self->command, "run");

	for (size_t i = 0; i < json_array_size(run); i++)
		if (strncmp(kb_json_item(run, i), word, strcspn(word, "=")) == 0)
			return;
	json_array_append_new(run, json_string(word));
}

/* May be NULL. */
static const char *unit_of_plots(const reader *self)
{
	kb_arena *arena = &self->project->arena;
	kb_texts labels = kb_search_all(self->source, "\\bylabel\\s*=\\s*[\"'](?<it>[^\"']*)", arena);
	const char *chosen = NULL, *rest;
	bool differ = false;

	KB_EACH (label, labels) {
		const char *unit = kb_words_unit(&rest, *label, arena);

		differ |= !kb_text_equal(unit, kb_words_unit(&rest, labels.items[0], arena));
		chosen = kb_words_better_unit(chosen, unit);
	}
	if (differ)
		kb_notify(
		        self->project->listener, KB_NOTICE_WARNING,
		        "the script's plots have different units; unless your Triton prints them in each table's header, "
		        "let the script run only the plots in %s",
		        kb_text_or(chosen, "one unit"));
	return chosen;
}

static json_t *propose_perf_report(const reader *self)
{
	kb_arena *arena = &self->project->arena;
	const char *list = kb_search_first(self->source, "\\bx_names\\s*=\\s*\\[(?<it>[^\\]]*)", arena);
	kb_texts names = kb_search_all(kb_text_or(list, ""), "[\"'](?<it>\\w+)[\"']", arena);
	json_t *axes = json_array();

	KB_EACH (name, names)
		json_array_append_new(axes, json_string(*name));
	if (names.count == 0)
		kb_project_ask(self->project, "the benchmark's x_names, as the \"axes\" of \"columns\"");
	/* A script that is silent on it may leave the call to a helper. */
	if (strstr(self->source, "print_data") != NULL ? !kb_search_has(self->source, PRINTS_TABLE)
	                                               : find_in_sources(self, PRINTS_TABLE) == NULL)
		kb_project_ask(self->project, "print_data=True, where the script calls the benchmark's run()");
	return json_pack("{ss s{so} ss*}", "format", "perf-report", "columns", "axes", axes, "unit",
	                 unit_of_plots(self));
}

/* These need an option, and no sample. */
static json_t *propose_framework(const reader *self)
{
	if (find_in_sources(self, "nvbench/nvbench") != NULL) {
		add_argument(self, "--jsonbin");
		add_argument(self, "results.json");
		return json_pack("{ss ss}", "format", "nvbench", "output", "results.json");
	}
	if (find_in_sources(self, "benchmark/benchmark\\.h") != NULL) {
		add_argument(self, "--benchmark_format=json");
		return json_pack("{ss}", "format", "google-benchmark");
	}
	if (kb_search_has(self->source, KB_PYTEST_BENCHMARK)) {
		add_argument(self, "--benchmark-json=results.json");
		return json_pack("{ss ss}", "format", "pytest-benchmark", "output", "results.json");
	}
	return strstr(self->source, "perf_report") != NULL ? propose_perf_report(self) : NULL;
}

static json_t *propose_json(const char *sample, kb_arena *arena)
{
	json_t *documents = NULL, *found = NULL, *first;
	kb_buf text = {0};
	kb_error ignored;

	kb_buf_puts(&text, sample);
	if (kb_json_find_all(&documents, &text, &ignored) == KB_OK) {
		first = json_array_get(documents, 0);
		found = json_object_get(first, "machine_info") != NULL ? json_pack("{ss}", "format", "pytest-benchmark")
		        : kb_output_format_of(first) != NULL && json_object_size(first) > 1 &&
		                        (json_object_get(first, "context") != NULL ||
		                         json_object_get(first, "devices") != NULL)
		                ? json_pack("{ss}", "format", kb_output_format_of(first))
		                : kb_table_propose_json(documents, arena);
	}
	kb_buf_dispose(&text);
	json_decref(documents);
	return found;
}

/* Where each cell has its unit, a row looks like a sentence, but only the header names the implementations. */
static json_t *propose_from_lines(const char *sample, kb_arena *arena)
{
	json_t *table = kb_table_propose_aligned(sample, arena), *sentence = NULL;

	if (!json_is_object(kb_json_at(table, "columns.time")) &&
	    (sentence = kb_sentence_propose(sample, arena)) != NULL)
		json_decref(table);
	return sentence != NULL ? sentence : table;
}

static json_t *propose_from(const char *sample, kb_arena *arena)
{
	json_t *found = propose_json(sample, arena);

	if (found == NULL)
		found = kb_table_propose_csv(sample, arena);
	if (found == NULL)
		found = propose_from_lines(sample, arena);
	if (found == NULL && strpbrk(sample, "0123456789") != NULL &&
	    sample[strspn(sample, "0123456789.eE+- \t\n")] == '\0')
		found = json_pack("{ss}", "format", "lines");
	return found;
}

/* A table of earlier results that is committed shows what the program writes there. It is no source. */
static json_t *propose_from_results(const reader *self)
{
	kb_project *project = self->project;
	kb_project_file *writer = find_in_sources(self, WRITER);
	kb_texts names = kb_search_all(writer != NULL ? writer->text : "", "[\"'/](?<it>[\\w.-]+\\.(csv|jsonl?))[\"']",
	                               &project->arena);
	json_t *found;

	KB_EACH (name, names)
		KB_EACH (file, project->files)
			if (kb_project_owns(project, file) && kb_text_equal(kb_path_name(file->path), *name) &&
			    (found = propose_from(kb_project_text(project, file), &project->arena)) != NULL) {
				file->is_needed = false;
				json_object_set_new(found, "output",
				                    json_string(kb_project_relative(project, file->path)));
				kb_notify(project->listener, KB_NOTICE_PROGRESS,
				          "the program seems to write %s, so that is read",
				          kb_json_text(found, "output"));
				return found;
			}
	return NULL;
}

static json_t *propose_from_source(const reader *self)
{
	kb_project *project = self->project;
	json_t *found = NULL;

	KB_EACH (file, self->sources->read)
		if (found == NULL && kb_has_ending((*file)->path, KB_C_FAMILY " .py"))
			found = propose_from(kb_printed_sample(kb_project_text(project, *file), &project->arena),
			                     &project->arena);
	if (found == NULL)
		found = propose_from_results(self);
	if (found == NULL) {
		kb_project_ask(project,
		               "the format, unless the program prints only one time a line, in ms: " SAMPLE_ADVICE);
		return json_pack("{ss ss}", "format", "lines", "unit", "ms");
	}
	kb_notify(project->listener, KB_NOTICE_WARNING,
	          "the format is guessed from the sources; to be sure, " SAMPLE_ADVICE);
	return found;
}

/* If the sources name the sample's file, the program writes it, and does not print it. */
static const char *output_of(const reader *self, const char *sample)
{
	kb_project *project = self->project;
	const char *pattern = kb_arena_printf(&project->arena, "[\"'](?<it>([\\w./-]*/)?%s)[\"']",
	                                      kb_search_quote(kb_path_name(sample), &project->arena)),
	           *named;
	kb_project_file *writer = find_in_sources(self, pattern);

	if (writer == NULL)
		return NULL;
	named = kb_search_first(writer->text, pattern, &project->arena);
	KB_EACH (file, project->files)
		if (kb_project_owns(project, file) && kb_text_equal(kb_path_name(file->path), kb_path_name(sample))) {
			file->is_needed = false;
			named = kb_project_relative(project, file->path);
		}
	return named;
}

static kb_status propose_from_sample(json_t **out, const reader *self, kb_sample sample, kb_error *err)
{
	const char *output = output_of(self, sample.path);

	if ((*out = propose_from(sample.text, &self->project->arena)) != NULL)
		return output != NULL ? kb_json_set(*out, "output", json_string(output), err) : KB_OK;
	if ((*out = propose_from_results(self)) != NULL)
		return KB_OK;
	return kb_fail(
	        err, KB_EINPUT,
	        "%s: has no time with its unit, and no table with a column of times like 12.5; write \"pattern\" "
	        "or \"columns\" yourself, as kbundle-spec(5) describes",
	        sample.path);
}

static void replace_keys(const reader *self, json_t *proposed)
{
	static const char *const keys[] = {"format", "output", "pattern", "rows", "columns", "where", "unit"};

	for (size_t i = 0; i < KB_COUNT(keys); i++) {
		json_t *old = json_object_get(self->command, keys[i]), *new = json_object_get(proposed, keys[i]);

		/* A sample cannot tell where it came from, and may not tell its unit. */
		if (new == NULL &&
		    (kb_text_equal(keys[i], "output") ||
		     (kb_text_equal(keys[i], "unit") &&
		      kb_search_has(kb_json_text(proposed, "format"), "^(lines|csv|json|perf-report)$"))))
			continue;
		if (old != NULL && !json_equal(old, new))
			kb_notify(self->project->listener, KB_NOTICE_PROGRESS, "\"%s\" was %s", keys[i],
			          kb_json_as_text(&self->project->arena, old));
		if (new != NULL)
			json_object_set(self->command, keys[i], new);
		else
			json_object_del(self->command, keys[i]);
	}
}

/* Without a sample, only its name tells that an axis is a size. May be NULL. */
static const char *first_axis(const reader *self)
{
	json_t *axes = kb_json_at(self->command, "columns.axes");
	const char *group = kb_search_first(kb_json_text(self->command, "pattern"),
	                                    "\\(\\?<(?!implementation>)(?<it>\\w+)>\\\\d", &self->project->arena);
	const char *name = json_is_object(axes) ? json_object_iter_key(json_object_iter(axes)) : kb_json_item(axes, 0);

	return kb_text_is_empty(name) || kb_search_has(name, "(?i)type|mode|pass|layout") ? group : name;
}

static kb_status complete_unit(const reader *self, kb_error *err)
{
	if (kb_json_text(self->command, "unit")[0] != '\0' ||
	    !kb_search_has(kb_json_text(self->command, "format"), "^(lines|csv|json|perf-report)$"))
		return KB_OK;
	kb_notify(self->project->listener, KB_NOTICE_WARNING, "\"unit\" is guessed to be ms; check that");
	return kb_json_set(self->command, "unit", json_string("ms"), err);
}

/* `size` is an axis for the example, or NULL if the cases have none. */
static kb_status ask_for_work(json_t *spec, const reader *self, const char *size, kb_error *err)
{
	const char *unit = kb_json_text(self->command, "unit"), *work = strstr(unit, "B/s") != NULL ? "bytes" : "flops";

	if (!kb_words_is_rate(unit) || kb_json_text(json_object_get(spec, "workload"), work)[0] != '\0')
		return KB_OK;
	kb_project_ask(
	        self->project,
	        "\"%s\" in \"workload\": the program gives only %s, so state the %s of one call, like \"%s * %s\"",
	        work, unit, work[0] == 'b' ? "bytes" : "operations", work[0] == 'b' ? "12" : "2",
	        kb_text_or(size, "4096"));
	if (!json_is_object(json_object_get(spec, "workload")))
		KB_PASS(kb_json_set(spec, "workload", json_object(), err));
	return kb_json_set(json_object_get(spec, "workload"), work, json_string(""), err);
}

static void warn_of_pattern(const reader *self, const char *sample)
{
	kb_arena *arena = &self->project->arena;
	const char *pattern = kb_json_text(self->command, "pattern");
	kb_texts unread = kb_sentence_unread(sample, pattern, kb_json_text(self->command, "unit"), arena);

	if (!kb_search_has(pattern, BACKWARD) &&
	    kb_search_has(sample, kb_arena_printf(arena, "(?:%s).*" BACKWARD "\\W*\\d", pattern)))
		kb_notify(
		        self->project->listener, KB_NOTICE_WARNING,
		        "the pattern passes over the figures of the backward pass; read those with a spec of their own");
	if (kb_sentence_is_total(sample, arena))
		kb_notify(
		        self->project->listener, KB_NOTICE_WARNING,
		        "the figure seems to be a total; if so, a bundle's time, and the \"flops\" or \"bytes\" that you state, are "
		        "those of all its calls together");
	if (unread.count > 0)
		kb_notify(
		        self->project->listener, KB_NOTICE_WARNING,
		        "the pattern passes over %zu line%s with a figure, starting with \"%.200s\"; extend it if they are cases too",
		        unread.count, kb_plural(unread.count), unread.items[0]);
}

kb_status kb_reading_guess(json_t *spec, kb_sources *sources, kb_sample sample, kb_error *err)
{
	const reader self = {sources->project, sources, json_object_get(spec, "command"),
	                     sources->benchmark != NULL ? sources->benchmark->text : ""};
	json_t *proposed = propose_framework(&self);
	bool has_own_errors = proposed != NULL && !kb_text_equal(kb_json_text(proposed, "format"), "perf-report");
	kb_status rc = KB_OK;
	const char *size;

	if (proposed == NULL && sample.text != NULL)
		KB_TRY(propose_from_sample(&proposed, &self, sample, err));
	else if (proposed == NULL)
		proposed = propose_from_source(&self);
	replace_keys(&self, proposed);
	KB_TRY(complete_unit(&self, err));
	if (!has_own_errors)
		kb_check_propose(self.command, sources, sample.text);
	size = first_axis(&self);
	if (sample.text != NULL)
		KB_TRY(kb_trial_read(&size, self.project, self.command, sample, err));
	KB_TRY(ask_for_work(spec, &self, size, err));
	if (sample.text != NULL && json_object_get(self.command, "pattern") != NULL)
		warn_of_pattern(&self, sample.text);
done:
	json_decref(proposed);
	return rc;
}
