/*
 * usage: client BUNDLE ATTESTATION [short]
 * A program of the first release: it is compiled against the header beside it, which is that release's and never
 * changes. It follows the user's locale, and prints a comparison and a report.
 */
#include "kbundle.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static kb_error err;

static void must(kb_status status)
{
	if (status == KB_OK)
		return;
	fprintf(stderr, "%s\n", err.message);
	exit(1);
}

/* The first `size` bytes of the options, at the very end of the memory that can be read. */
static const kb_options *fenced_options(size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || mprotect(memory + page, page, PROT_NONE) != 0)
		exit(2);
	return memcpy(memory + page - size, &(kb_options){.size = size}, size);
}

static void print_row(const char *label, const char *text, void *context)
{
	(void)context;
	printf("%s: %s\n", label, text);
}

static void print_and_free(char *text)
{
	puts(text);
	free(text);
}

int main(int argc, char **argv)
{
	/* To the library, a shorter structure is what this one will be once the structure has grown. */
	const kb_options *options = fenced_options(argc > 3 ? offsetof(kb_options, settings) : sizeof(kb_options));
	kb_bundle *bundles[2];
	kb_comparison *comparison;
	kb_catalog *catalog;
	char *text;

	if (argc < 3 || setlocale(LC_ALL, "") == NULL)
		return 2;
	fprintf(stderr, "a half is %.1f\n", 0.5);
	for (int i = 0; i < 2; i++) {
		must(kb_bundle_open(&bundles[i], NULL, argv[i + 1], NULL, &err));
		must(kb_bundle_describe(bundles[i], print_row, NULL, &err));
	}
	must(kb_compare(&comparison, bundles[0], bundles[1], &err));
	printf("verdict %s, picked %d\n", kb_verdict_name(comparison->verdict, true),
	       kb_bundle_is_picked(bundles[0], options));
	must(kb_catalog_open(&catalog, (const kb_bundle *const *)bundles, 2, options, &err));
	must(kb_catalog_report(&text, catalog, &err));
	print_and_free(text);
	must(kb_catalog_export(&text, catalog, options, &err));
	print_and_free(text);
	must(kb_bundle_cite(&text, bundles[0], options, &err));
	print_and_free(text);
	kb_catalog_free(catalog);
	kb_comparison_free(comparison);
	kb_bundle_free(bundles[0]);
	kb_bundle_free(bundles[1]);
	return 0;
}
