/* A program of someone else's, which has only the installed header and the shared library. */
#include <kbundle.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	kb_bundle *bundle;
	kb_error err;

	if (argc != 3)
		return 2;
	if (kb_bundle_open(&bundle, NULL, argv[1], &(kb_trust){.id = argv[2]}, &err) != KB_OK) {
		fprintf(stderr, "%s\n", err.message);
		return kb_status_is_failure(err.status) ? 1 : 2;
	}
	printf("%s %.0f\n", kb_bundle_info(bundle)->evidence, kb_bundle_info(bundle)->figures.median_ns);
	kb_bundle_free(bundle);
	return 0;
}
