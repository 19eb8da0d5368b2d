/* Prints what the library's inner functions give, for the tests to judge. */
#include "archive/layout.h"
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "model/description.h"
#include "model/paths.h"
#include "runner/native/harness/kbundle_kernel.h"
#include "spec/preset.h"
#include "stats/student.h"
#include "stats/verdict.h"
#include "verify/manifests.h"
#include "verify/readme.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void canonical(const char *line)
{
	kb_buf text = {0};
	json_t *value;
	kb_error err;

	if (kb_json_parse(&value, line, strlen(line), &err) == KB_OK)
		kb_json_write(&text, value, KB_JSON_CANONICAL);
	puts(kb_buf_text(&text));
	kb_buf_dispose(&text);
	json_decref(value);
}

static void quantile(const char *line)
{
	printf("%.17g\n", kb_student_quantile(0.95, strtod(line, NULL)));
}

/* A line is a summary's mean, deviation, count and half unit, or four zeros and its launches; "|"; the new launches. */
static void interval(const char *line)
{
	double numbers[2][64] = {0};
	size_t counts[2] = {0};
	kb_timing old_timing;
	kb_judgement judgement;
	char *end = NULL;

	for (size_t side = 0; side < 2; side++, line = end + 1)
		for (; counts[side] < KB_COUNT(numbers[side]); counts[side]++, line = end) {
			numbers[side][counts[side]] = strtod(line, &end);
			if (end == line)
				break;
		}
	old_timing = (kb_timing){.summary = numbers[0][0],
	                         .summary_is_mean = true,
	                         .std = numbers[0][1],
	                         .count = numbers[0][2],
	                         .half_unit = numbers[0][3],
	                         .values = numbers[0] + 4,
	                         .launches = counts[0] - 4};
	judgement = kb_verdict_judge(&old_timing, &(kb_timing){.values = numbers[1], .launches = counts[1]}, 0.05);
	printf("%.17g %.17g\n", judgement.low, judgement.high);
}

static void halves(const char *line)
{
	uint16_t fp16 = kb_half_encode(strtod(line, NULL), 10), bf16 = kb_half_encode(strtod(line, NULL), 7);

	printf("%u %u %.17g %.17g\n", fp16, bf16, kb_half_decode(fp16, 10), kb_half_decode(bf16, 7));
}

static void preset(const char *line)
{
	char commit[64];
	const kb_preset *found;

	snprintf(commit, sizeof commit, "%.*s", (int)strcspn(line, "\n"), line);
	if ((found = kb_preset_of_commit(commit)) != NULL)
		printf("%s %s %s\n", found->name, found->pytorch, found->cuda);
	else
		puts("none");
}

static kb_status overwrite(const char *folder, const char *path, kb_buf *text, kb_error *err)
{
	char whole[PATH_MAX];
	kb_status rc;

	KB_TRY(kb_path_join(whole, folder, path, err));
	unlink(whole);
	rc = kb_file_write(folder, path, kb_buf_text(text), text->len, false, err);
done:
	kb_buf_truncate(text, 0);
	return rc;
}

/* What a careful liar does to an unpacked run after editing its bundle.json: write the record and README to match. */
static void restate(const char *line)
{
	kb_fileset files = {.want = kb_bundle_want};
	kb_result result = {0};
	char folder[PATH_MAX];
	kb_buf text = {0};
	kb_error err;
	kb_status rc;

	snprintf(folder, sizeof folder, "%.*s", (int)strcspn(line, "\n"), line);
	KB_TRY(kb_fileset_read(&files, folder, &err));
	KB_TRY(kb_result_load(&result, &files, KB_PAYLOAD, &err));
	kb_readme_write(&text, &result);
	KB_TRY(overwrite(folder, KB_README, &text, &err));
	if (result.origin != KB_MEASURED)
		goto done;
	KB_TRY(kb_manifests_build(&result, &files, &err));
	kb_json_write(&text, result.record.document, KB_JSON_SORTED);
	rc = overwrite(folder, KB_PAYLOAD KB_RECORD, &text, &err);
done:
	puts(rc == KB_OK ? "done" : err.message);
	kb_buf_dispose(&text);
	kb_result_dispose(&result);
	kb_fileset_dispose(&files);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*answer)(const char *line);
	} modes[] = {{"canonical", canonical}, {"quantile", quantile}, {"interval", interval},
	             {"halves", halves},       {"preset", preset},     {"restate", restate}};

	for (size_t i = 0; argc == 2 && i < KB_COUNT(modes); i++) {
		char *line = NULL;
		size_t size = 0;

		if (!kb_text_equal(argv[1], modes[i].name))
			continue;
		while (getline(&line, &size, stdin) > 0)
			modes[i].answer(line);
		free(line);
		return 0;
	}
	return 2;
}
