#include "publish/plots.h"

#include "publish/catalog.h"
#include "publish/reruns.h"
#include "verify/bundle.h"

#include <stdlib.h>

/* Past this many axes and parameters, the rest are taken to be no size. */
enum { AXES_WEIGHED = KB_AXES_MAX };

typedef struct {
	kb_plot_point point;
	const char *family; /* its workload with the names of its axes, which a size is chosen for */
	kb_plot plot;       /* that it belongs in, without the points */
	size_t sheet;       /* which KB_PLOT_STYLES implementations that has */
} entry;

typedef struct {
	kb_arena *arena;
	entry *entries;
	size_t count;
	kb_texts names;          /* of its axes and parameters */
	kb_texts size, follower; /* those whose product is the size, and those that only change with it */
} family;

static const char *value_of(const entry *one, const char *name)
{
	return kb_text_or(kb_pairs_find(&one->point.run->identity.axes, name), "");
}

static const kb_workload_axis *number_of(const entry *one, const char *name)
{
	return kb_axes_find(&one->point.run->result.plan.workload.axes, name);
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sort the texts, and keep each once. */
static void sort_apart(kb_texts *texts)
{
	size_t kept = 0;

	if (texts->count > 0)
		qsort((void *)texts->items, texts->count, sizeof *texts->items, by_version);
	for (size_t i = 0; i < texts->count; i++)
		if (kept == 0 || !kb_text_equal(texts->items[i], texts->items[kept - 1]))
			texts->items[kept++] = texts->items[i];
	texts->count = kept;
}

static size_t place_of(const kb_texts *sorted, const char *text)
{
	const char **found = sorted->count > 0
	                             ? (const char **)bsearch((const void *)&text, (const void *)sorted->items,
	                                                      sorted->count, sizeof text, by_version)
	                             : NULL;

	return found != NULL ? (size_t)(found - sorted->items) : 0;
}

/* How many different values these axes have together. */
static size_t count_values(family *self, const char *const *names, size_t count)
{
	kb_index seen = {0};
	kb_buf key = {0};
	kb_error unused;
	size_t found;

	for (const entry *one = self->entries; one < self->entries + self->count; one++) {
		kb_buf_truncate(&key, 0);
		for (size_t i = 0; i < count; i++)
			kb_buf_printf(&key, "%s\n", value_of(one, names[i]));
		self->arena->failed |= kb_index_set(&seen, kb_buf_text(&key), 0, &unused) != KB_OK || key.failed;
	}
	found = kb_index_count(&seen);
	kb_index_dispose(&seen);
	kb_buf_dispose(&key);
	return found;
}

/* The axis with the most values, or if none has two the parameter, though a type is no size. Of equals, the one that
 * reaches furthest. */
static const char *busiest_axis(family *self)
{
	const char *best = NULL;
	double most = 0, furthest = 0;

	KB_EACH (name, self->names) {
		bool is_number = number_of(self->entries, *name) != NULL;
		double values = (double)count_values(self, name, 1), weight = is_number ? values : 1 - 1 / values,
		       reach = 0;

		for (size_t i = 0; is_number && i < self->count; i++)
			reach = fmax(reach, (double)number_of(&self->entries[i], *name)->value);
		if (values > 1 && (is_number || !kb_text_equal(*name, "dtype")) &&
		    (weight > most || (weight == most && reach > furthest))) {
			best = *name;
			most = weight;
			furthest = reach;
		}
	}
	return best;
}

/* A text, such as a data type, follows the size only as its label: one for each size, and more than a pair. */
static bool follows(family *self, const char *name, const char *size)
{
	const char *both[] = {size, name};
	size_t sizes = count_values(self, both, 1), values = count_values(self, &name, 1);

	return values > 1 && count_values(self, both, 2) == sizes &&
	       (number_of(self->entries, name) != NULL || (values == sizes && sizes > 2));
}

/* Shapes that were picked one by one, like a model's layers, leave most plots along any one axis with a single point.
 */
static void choose_size(family *self)
{
	const char *busiest = busiest_axis(self);
	kb_texts numbers = {0}, others = {0};

	if (busiest == NULL)
		return;
	KB_PUSH(self->arena, &self->size, busiest);
	KB_EACH (name, self->names) {
		bool is_varied_number = number_of(self->entries, *name) != NULL && count_values(self, name, 1) > 1;

		if (is_varied_number)
			KB_PUSH(self->arena, &numbers, *name);
		if (*name != busiest && follows(self, *name, busiest))
			KB_PUSH(self->arena, &self->follower, *name);
		else if (*name != busiest && is_varied_number)
			KB_PUSH(self->arena, &others, *name);
	}
	if (count_values(self, numbers.items, numbers.count) < 2 * count_values(self, others.items, others.count) &&
	    others.count > 0) {
		self->size = numbers;
		self->follower = (kb_texts){0};
	}
}

static const char *label_size(family *self)
{
	kb_buf words = {0};

	KB_EACH (name, self->size)
		kb_buf_printf(&words, "%s%s", words.len > 0 ? " × " : "", *name);
	KB_EACH (name, self->follower) {
		bool is_equal = true;

		for (const entry *one = self->entries; one < self->entries + self->count; one++)
			is_equal &= kb_text_equal(value_of(one, *name), value_of(one, self->size.items[0]));
		kb_buf_printf(&words,
		              is_equal && strchr(kb_buf_text(&words), ',') == NULL ? " = %s" : ", with its own %s",
		              *name);
	}
	return kb_text_or(kb_arena_take(self->arena, &words), "");
}

static const char *title_of(family *self, const entry *one)
{
	const kb_identity *identity = &one->point.run->identity;
	const char *before = ", ";
	kb_buf words = {0};

	kb_buf_puts(&words, identity->workload);
	KB_EACH (axis, identity->axes) {
		if (kb_texts_have(&self->size, axis->name) || kb_texts_have(&self->follower, axis->name))
			continue;
		kb_buf_printf(&words, "%s%s=%s", before, axis->name, axis->value);
		before = " ";
	}
	return kb_text_or(kb_arena_take(self->arena, &words), "");
}

/* Times that were taken in different ways, or on other types, do not belong on one line. */
static const char *machine_of(const kb_bundle *run, kb_arena *arena)
{
	const kb_protocol *protocol = &run->result.plan.protocol;
	kb_texts types = {0};
	kb_buf words = {0};

	kb_buf_printf(
	        &words, "%s%s; %s", run->info.on_cpu ? "the CPU " : "", run->info.device,
	        kb_text_or(kb_primary_names[protocol->statistic], kb_text_or(run->result.record.primary, "time")));
	if (run->info.is_self_timed)
		kb_buf_puts(&words, ", timed by the author's program");
	else if (protocol->method > 0)
		kb_buf_printf(&words, ", timing method %d", (int)protocol->method);
	if (protocol->flush_l2.is_set)
		kb_buf_puts(&words, protocol->flush_l2.value ? ", L2 flushed" : ", L2 not flushed");
	KB_EACH (input, kb_result_tensors(&run->result)->inputs)
		if (!kb_texts_have(&types, input->dtype))
			KB_PUSH(arena, &types, input->dtype);
	KB_EACH (type, types)
		kb_buf_printf(&words, "%s%s", type == types.items ? ", inputs in " : " and ", *type);
	if (protocol->tf32 != NULL)
		kb_buf_printf(&words, ", TF32 for %s", protocol->tf32);
	return kb_text_or(kb_arena_take(arena, &words), "");
}

static void place_entries(family *self)
{
	const char *label = label_size(self), *first = self->size.items[0];
	bool is_text = number_of(self->entries, first) == NULL;
	kb_texts implementations = {0}, texts = {0};

	for (const entry *one = self->entries; one < self->entries + self->count; one++) {
		KB_PUSH(self->arena, &implementations, one->point.run->identity.implementation);
		KB_PUSH(self->arena, &texts, value_of(one, first));
	}
	sort_apart(&implementations);
	sort_apart(&texts);
	for (entry *one = self->entries; one < self->entries + self->count; one++) {
		size_t implementation = place_of(&implementations, one->point.run->identity.implementation);

		one->sheet = implementation / KB_PLOT_STYLES;
		one->point.style = implementation % KB_PLOT_STYLES;
		one->point.size_text = is_text ? value_of(one, first) : NULL;
		one->point.size = is_text ? (double)place_of(&texts, one->point.size_text) : 1;
		for (size_t i = 0; !is_text && i < self->size.count; i++)
			one->point.size =
			        fmin(one->point.size * (double)number_of(one, self->size.items[i])->value, 1e100);
		one->plot.title = title_of(self, one);
		one->plot.machine = machine_of(one->point.run, self->arena);
		one->plot.size_label = label;
		one->plot.is_joined = !is_text && self->size.count == 1;
	}
}

static int by_plot(const entry *first, const entry *second)
{
	int order = strverscmp(first->plot.title, second->plot.title);

	if (order == 0)
		order = (first->sheet > second->sheet) - (first->sheet < second->sheet);
	if (order == 0)
		order = strcmp(first->plot.rerun, second->plot.rerun);
	return order != 0 ? order : strcmp(first->plot.machine, second->plot.machine);
}

static int by_point(const void *a, const void *b)
{
	const kb_plot_point *first = &((const entry *)a)->point, *second = &((const entry *)b)->point;
	int order = by_plot(a, b);

	if (order == 0)
		order = (first->style > second->style) - (first->style < second->style);
	if (order == 0)
		order = (first->size > second->size) - (first->size < second->size);
	return order != 0 ? order : strcmp(first->run->id, second->run->id);
}

static void add_plots(kb_plots *out, family *self)
{
	KB_EACH (axis, self->entries->point.run->identity.axes)
		if (self->names.count < AXES_WEIGHED)
			KB_PUSH(self->arena, &self->names, axis->name);
	choose_size(self);
	if (self->size.count == 0)
		return;
	place_entries(self);
	qsort(self->entries, self->count, sizeof *self->entries, by_point);
	for (const entry *one = self->entries, *end = one + self->count; one < end;) {
		const entry *first = one;
		kb_plot plot = first->plot;
		bool has_two_sizes = false;

		for (; one < end && by_plot(first, one) == 0; one++) {
			KB_PUSH(self->arena, &plot.points, one->point);
			has_two_sizes |= one->point.size != first->point.size;
		}
		if (has_two_sizes)
			KB_PUSH(self->arena, out, plot);
	}
}

static entry entry_of(const kb_catalog *catalog, const kb_bundle *run, kb_arena *arena)
{
	entry out = {.point.run = run, .plot.rerun = ""};
	kb_texts names = {0};
	kb_buf key = {0};

	KB_EACH (axis, run->identity.axes)
		KB_PUSH(arena, &names, axis->name);
	sort_apart(&names);
	kb_text_put_safe(&key, run->identity.workload);
	KB_EACH (name, names) {
		kb_buf_puts(&key, number_of(&out, *name) != NULL ? "\n" : "\t");
		kb_text_put_safe(&key, *name);
	}
	out.family = kb_text_or(kb_arena_take(arena, &key), "");
	if (run->info.subject[0] != '\0')
		out.plot.rerun = kb_catalog_is_authors_own(catalog, run) ? "The author's own rerun" : "Rerun";
	return out;
}

static int by_family(const void *a, const void *b)
{
	const entry *first = a, *second = b;
	int order = strverscmp(first->family, second->family);

	return order != 0 ? order : strcmp(first->point.run->id, second->point.run->id);
}

kb_status kb_plots_arrange(kb_plots *out, const kb_catalog *catalog, kb_arena *arena, kb_error *err)
{
	KB_ARRAY(entry) all = {0};

	for (const kb_listed *run = catalog->runs; run < catalog->runs + catalog->count; run++) {
		const kb_bundle *rerun = kb_listed_rerun(catalog, run);

		KB_PUSH(arena, &all, entry_of(catalog, run->bundle, arena));
		if (rerun != NULL && rerun != run->bundle)
			KB_PUSH(arena, &all, entry_of(catalog, rerun, arena));
	}
	KB_PASS(kb_arena_check(arena, err));
	if (all.count > 0)
		qsort(all.items, all.count, sizeof *all.items, by_family);
	for (size_t start = 0, end = 0; start < all.count; start = end) {
		while (end < all.count && kb_text_equal(all.items[end].family, all.items[start].family))
			end++;
		KB_PASS(kb_cancel_check(err));
		add_plots(out, &(family){.arena = arena, .entries = all.items + start, .count = end - start});
	}
	return kb_arena_check(arena, err);
}
