/*
 * usage: example BUNDLE ID
 * Verify a bundle through the library. Build it with: cc example.c $(pkg-config --cflags --libs kbundle)
 */
#include <kbundle.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	kb_bundle *bundle;
	kb_error err;
	char title[256], time[32];

	if (argc != 3)
		return 2;
	if (kb_bundle_open(&bundle, NULL, argv[1], &(kb_trust){.id = argv[2]}, &err) != KB_OK) {
		fprintf(stderr, "%s\n", err.message);
		return kb_status_is_failure(err.status) ? 1 : 2;
	}
	printf("verified: %s, median %s\n", kb_escape(title, sizeof title, kb_bundle_info(bundle)->title),
	       kb_duration_format(time, sizeof time, kb_bundle_info(bundle)->figures.median_ns));
	kb_bundle_free(bundle);
	return 0;
}
