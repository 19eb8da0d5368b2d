/* Printing what doctor and env find. */
#include "cli/cli.h"

#include <string.h>

static const struct {
	const char *word;
	int status;
} states[] = {
        [KB_FINDING_OK] = {"ok", EXIT_OK},
        [KB_FINDING_DIFFERS] = {"differs", EXIT_OK},
        [KB_FINDING_NO_MATCH] = {"other", EXIT_NOT_COMPARABLE},
        [KB_FINDING_MISSING] = {"missing", EXIT_UNCHECKED},
        [KB_FINDING_UNKNOWN] = {"unknown", EXIT_OK},
};

static void print_finding(const kb_finding *finding, bool has_bundle)
{
	bool both = finding->needed[0] != '\0' && finding->found[0] != '\0';

	printf("  %-14s %-8s ", finding->item, finding->found[0] != '\0' ? states[finding->state].word : "");
	if (both && strcmp(finding->needed, finding->found) != 0)
		printf("needs %s; here: %s\n", finding->needed, finding->found);
	else
		puts(has_bundle && finding->needed[0] != '\0' ? finding->needed : finding->found);
	if (finding->advice[0] != '\0')
		printf("  %-23s %s\n", "", finding->advice);
}

void cli_finding_add(const kb_finding *finding, void *context)
{
	cli_findings *self = context;

	self->status = cli_worst(self->status, states[finding->state].status);
	self->has_unknown |= finding->state == KB_FINDING_UNKNOWN;
	json_array_append_new(self->findings,
	                      json_pack("{ss ss ss ss ss}", "item", finding->item, "state", states[finding->state].word,
	                                "needed", finding->needed, "found", finding->found, "advice", finding->advice));
	if (!self->json)
		print_finding(finding, self->has_bundle);
}
