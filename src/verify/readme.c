#include "verify/readme.h"

static const char opening[] = "\n"
                              "This folder is a BagIt 1.0 bag (RFC 8493) in kbundle format 1. Its id is \"sha256:\"\n"
                              "and the SHA-256 of tagmanifest-sha256.txt. Under data/, where present:\n"
                              "\n";

static const char run_files[] = "  bundle.json    what was run, how, and on which device\n"
                                "  record.json    the run and its statistics as KernelIndex manifests\n"
                                "  samples.json   every timing in nanoseconds, launch by launch\n"
                                "  sources/       the code, by repository\n"
                                "  git/           the commit and tree objects that tie the code to its commit\n"
                                "  subject/       in an attestation, the figures of the bundle that was rerun\n"
                                "  build/ logs/   the commands and what they printed\n"
                                "  artifacts/     further files\n";

static const char collection_files[] = "  bundle.json    the members by id, and the claims\n"
                                       "  results.csv    a line for each member\n";

static const char index_file[] =
        "  index.txt      each member's files, and the names under which they are stored here\n";

static const char stored_files[] =
        "  metadata/      the members' tag files, JSON files and git objects, and\n"
        "  files/         all their other files, each once, named by its SHA-256\n"
        "  subject/       in an attestation, the description of the collection that was rerun\n"
        "\n"
        "\"kbundle unpack --members\" gives back the members. By hand: a member's id names its\n"
        "tag manifest, the parts under \"manifest\" in bundle.json join to make its manifest,\n"
        "and those two give the digest of every other file but the signature.\n";

static const char guide[] = "\n"
                            "To check it with stock tools, in the folder above data/:\n"
                            "\n"
                            "  sha256sum tagmanifest-sha256.txt\n"
                            "  minisign -Vm tagmanifest-sha256.txt -p KEY\n"
                            "  sha256sum -c tagmanifest-sha256.txt manifest-sha256.txt\n"
                            "  cut -c 67- manifest-sha256.txt | sort > ../listed.txt\n"
                            "  find data ! -type d | sort | diff - ../listed.txt\n"
                            "\n"
                            "The first command must print the id that was cited, or the second must pass with a\n"
                            "KEY that you got from the authors. The minisign.pub in this folder vouches for nothing\n"
                            "by itself. The last command must print nothing.\n"
                            "\n"
                            "\"kbundle verify\" also checks the git proof and the statistics, and \"kbundle rerun\"\n"
                            "repeats the timing. A signature shows who packed a number, not that it is honest.\n";

void kb_readme_write(kb_buf *out, const kb_result *result)
{
	const char *what =
	        result->origin == KB_MEASURED ? "A benchmark run" : "A benchmark result that others reported";
	char text[1024];

	if (result->kind == KB_KIND_ATTESTATION)
		what = "A rerun of another bundle";
	kb_buf_printf(out, "%s\n\n", kb_escape(text, sizeof text, kb_text_or(result->plan.title, result->plan.name)));
	kb_buf_printf(out, "%s, on %s%s.\n", what, kb_escape(text, sizeof text, kb_result_device(result)->name),
	              kb_result_on_cpu(result) ? " (a CPU, not a GPU)" : "");
	if (result->plan.workload.pass != KB_TIMED_UNSET)
		kb_buf_printf(out, "It times the %s.\n", kb_pass_words(result->plan.workload.pass));
	if (result->correctness == KB_OUTPUT_UNCHECKED)
		kb_buf_puts(out, "Its output is unchecked.\n");
	kb_buf_printf(out, "%s%s%s", opening, run_files, guide);
}

void kb_readme_write_collection(kb_buf *out, const kb_collection *listing, bool has_index)
{
	kb_text_put_safe(out, kb_text_or(listing->title, listing->name));
	kb_buf_printf(out, "\n\n%s.\n%s%s%s%s%s",
	              listing->kind == KB_KIND_ATTESTATION ? "A rerun of a collection of benchmark runs"
	                                                   : "A collection of benchmark runs",
	              opening, collection_files, has_index ? index_file : "", stored_files, guide);
}
