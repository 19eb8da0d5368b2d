/* A LaTeX artifact appendix, with what the cTuning template asks for. It needs the url package and no other. */
#include "model/paths.h"
#include "publish/cite.h"
#include "publish/escape.h"
#include "publish/export.h"
#include "verify/bundle.h"
#include "verify/claim.h"

enum { ITEMS_MOST = 12, RUNS_LISTED = 40 };

static void put_item(kb_buf *out, const char *label, const kb_list *values)
{
	kb_buf_printf(out, "\\item \\textbf{%s:} %s", label, values->count == 0 ? "not recorded" : "");
	kb_facts_join(out, values, "; ", ITEMS_MOST, kb_put_latex);
	kb_buf_puts(out, "\n");
}

static void put_duration(kb_buf *out, double seconds)
{
	kb_buf_puts(out, "\\item \\textbf{Time for the experiments:} ");
	if (isnan(seconds))
		kb_buf_puts(out, "not recorded\n");
	else
		kb_buf_printf(out, "about %.0f %s, building included\n", ceil(seconds < 120 ? seconds : seconds / 60),
		              seconds < 120 ? "s" : "min");
}

static void put_checklist(kb_buf *out, const kb_facts *facts)
{
	kb_buf_puts(out, "\n\\subsection{Artifact check-list}\n\n\\begin{itemize}\\raggedright\n");
	put_item(out, "Workloads", &facts->workloads);
	put_item(out, "Implementations", &facts->implementations);
	put_item(out, "Hardware", &facts->devices);
	put_item(out, "Software", &facts->software);
	kb_buf_printf(out, "\\item \\textbf{Disk space:} %.0f MB for the file, besides the build and the tensors\n",
	              ceil(facts->bytes / 1e6));
	kb_buf_puts(
	        out,
	        "\\item \\textbf{Preparation:} install kbundle; \\texttt{kbundle doctor} lists what else a machine lacks\n");
	put_duration(out, facts->seconds);
	if (facts->overrides.count > 0)
		put_item(out, "Set on the command line", &facts->overrides);
	put_item(out, "Largest allowed variation", &facts->margins);
	kb_buf_puts(out, "\\item \\textbf{Licence:} ");
	kb_put_latex(out, kb_text_or(facts->bundle->license, "not stated"));
	kb_buf_puts(out, "\n\\item \\textbf{Archived:} ");
	kb_buf_printf(out, facts->address.len > 0 ? "\\url{%s}\n" : "not yet%s\n", kb_buf_text(&facts->address));
	kb_buf_printf(out, "\\item \\textbf{Id:} " KB_LATEX_BREAK_DIGESTS "\\path{%s}\n", facts->bundle->id);
	for (size_t i = 0; i < facts->commits.count && i < KB_COMMITS_CITED; i++)
		kb_buf_printf(out, "\\item \\textbf{Commit:} \\path{swh:1:rev:%s}\n", facts->commits.items[i]);
	kb_buf_puts(out, "\\end{itemize}\n");
}

static void put_installation(kb_buf *out, const kb_facts *facts)
{
	kb_buf_puts(out, "\n\\subsection{Installation}\n\n");
	if (facts->kbundle_url.len > 0)
		kb_buf_printf(out, "Get kbundle %s or later from \\url{%s}.\n", kb_version(), facts->kbundle_url.data);
	else
		kb_buf_printf(out,
		              "%% To say where readers get kbundle, give kbundle cite its address with --kbundle-url.\n"
		              "Get a release of kbundle, %s or later.\n",
		              kb_version());
	kb_buf_puts(
	        out,
	        "Any one of its three files will do, and none needs root.\n\n\\begin{itemize}\n"
	        "\\item The web page (\\texttt{.html}) verifies the artifact and shows its report and sources, in a\n"
	        "browser on any system and with no network. It cannot rerun.\n"
	        "\\item The download (\\texttt{.tar.gz}) is the whole command, for Linux with glibc 2.17 or later.\n"
	        "Unpack it with \\texttt{tar -xf}, and add its folder to \\texttt{PATH}.\n"
	        "\\item The wheel (\\texttt{.whl}) is the same command, for \\texttt{pip install}.\n\\end{itemize}\n");
}

/* The id comes in two halves, to fit a column. No text of the bundle's goes into the verbatim block. */
static void put_commands(kb_buf *out, const kb_facts *facts)
{
	const char *digits = facts->bundle->id + strlen("sha256:");

	kb_buf_printf(
	        out,
	        "\n\\subsection{Experiment workflow}\n\nSave the file as \\texttt{artifact.tar}. The first command needs no GPU or network.\n\n"
	        "{\\small\\begin{verbatim}\nid=%.32s\nid=${id}%s\nkbundle verify artifact.tar --id $id\n%s\\end{verbatim}}\n",
	        digits, digits + 32,
	        facts->runnable > 0
	                ? "kbundle rerun artifact.tar --id $id -o out\nkbundle report artifact.tar out \\\n  --id $id -o out.html\n"
	                : "kbundle report artifact.tar \\\n  --id $id -o out.html\n");
	if (facts->runnable > 0)
		kb_buf_puts(
		        out,
		        "\nOn other hardware, add \\texttt{-{}-any-hardware} to the second. It then checks the outputs and any\n"
		        "claims, but does not compare the times.\n");
}

/* These use the $id of put_commands. Each line fits a column, and works if a PDF reader merges its spaces. */
static void put_check_without_kbundle(kb_buf *out, const kb_bundle *bundle)
{
	kb_buf_puts(
	        out,
	        "\n\\subsection{Checking without kbundle}\n\n"
	        "With \\texttt{id} set as above, these commands unpack the artifact into a new folder \\texttt{x}. They print ``intact'' if\n"
	        "\\texttt{x/data} holds exactly the files that the id covers. They do not check the commits or the statistics.\n\n"
	        "{\\small\\begin{verbatim}\n"
	        "(mkdir x && cd x &&\n"
	        " tar -xf ../artifact.tar \\\n"
	        "   --strip-components=1 &&\n"
	        " echo \"${id#sha256:}\" \\\n"
	        "   \"*tagmanifest-sha256.txt\" |\n"
	        "   sha256sum --quiet -c - \\\n"
	        "   tagmanifest-sha256.txt \\\n"
	        "   manifest-sha256.txt &&\n"
	        " find data -type f -print -o \\\n"
	        "   ! -type d -ls | sort >../found &&\n"
	        " cut -c 67- manifest-sha256.txt | sort |\n"
	        "   diff - ../found && echo intact)\n"
	        "\\end{verbatim}}\n\n"
	        "\\noindent\\texttt{x/data/README.txt} then describes the files, and checks the signature with minisign.\n");
	if (kb_fileset_find(&bundle->files, KB_INDEX) != NULL) /* a collection of the first release has none */
		kb_buf_puts(out, "\\texttt{x/data/index.txt} says where each run's sources and samples are stored.\n");
}

static void put_claims(kb_buf *out, const kb_bundle *bundle)
{
	kb_buf_puts(
	        out,
	        "The rerun should end each of these claims with ``holds'', which allows for the variation above.\n\n\\begin{itemize}\n");
	for (size_t i = 0; i < bundle->info.claims; i++) {
		const kb_claim *claim = &bundle->claims[i];
		kb_buf figure = {0};

		kb_claim_write_figure(&figure, kb_bundle_stated_claim(bundle, i), claim->stored, true);
		kb_buf_puts(out, "\\item \\textbf{");
		kb_put_latex(out, claim->label);
		kb_buf_puts(out, ":} ");
		kb_put_latex(out, claim->statement);
		kb_buf_puts(out, ". We measured ");
		kb_put_latex(out, kb_buf_text(&figure));
		kb_buf_truncate(&figure, 0);
		if (bundle->listing.kind == KB_KIND_COLLECTION)
			kb_claim_write_terms(&figure, &bundle->listing.claims.items[i], NULL);
		kb_put_latex(out, kb_buf_text(&figure));
		kb_buf_puts(out, ".\n");
		kb_buf_dispose(&figure);
	}
	kb_buf_puts(out, "\\end{itemize}\n\n");
}

/* These are paragraphs, since a table of five columns is too wide for a paper's column and cannot be split. */
static void put_times(kb_buf *out, const kb_bundle *runs, size_t count)
{
	kb_buf_puts(out, " These are our times, each with its 90\\% interval.\n\n{\\small\\raggedright\n");
	for (const kb_bundle *run = runs; run < runs + count; run++) {
		const char *const names[] = {run->identity.workload, run->identity.axes_text,
		                             run->identity.implementation};

		if (run == runs || !kb_text_equal(run[-1].info.device, run->info.device)) {
			kb_buf_printf(out, "\\smallskip\\emph{%s", run->info.on_cpu ? "CPU: " : "");
			kb_put_latex(out, run->info.device);
			kb_buf_puts(out, "}\\par\\nobreak\n");
		}
		for (size_t i = 0; i < KB_COUNT(names); i++) {
			kb_buf_puts(out, i > 0 && !kb_text_is_empty(names[i]) ? ", " : "");
			kb_put_latex(out, names[i]);
		}
		kb_buf_puts(out, "\\quad\\hspace*{\\fill}\\mbox{");
		kb_latex_put_result(out, run, "\\quad ");
		kb_buf_puts(out, "}\\par\n");
	}
	kb_buf_puts(out, "}\n");
}

static void put_results(kb_buf *out, const kb_bundle *bundle)
{
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, bundle);

	kb_buf_puts(out, "\n\\subsection{Evaluation and expected results}\n\n");
	if (bundle->info.claims > 0)
		put_claims(out, bundle);
	kb_buf_puts(
	        out,
	        "On the same hardware, a time counts as reproduced if the 90\\% interval of its ratio to ours lies within that\nvariation.");
	if (count > RUNS_LISTED)
		kb_buf_printf(out, " \\texttt{kbundle list} gives all %zu times.\n", count);
	else
		put_times(out, runs, count);
}

void kb_cite_appendix(kb_buf *out, const kb_facts *facts)
{
	kb_buf abstract = {0};

	kb_facts_write_abstract(&abstract, facts);
	kb_buf_puts(
	        out,
	        "% Needs \\usepackage{url} or hyperref.\n\\section{Artifact Appendix}\n\\begingroup\\sloppy\n\n\\subsection{Abstract}\n\n\\emph{");
	kb_put_latex(out, facts->bundle->info.title);
	kb_buf_puts(out, "}.\n");
	kb_put_latex(out, kb_buf_text(&abstract));
	kb_buf_puts(out, "\n");
	put_checklist(out, facts);
	put_installation(out, facts);
	put_commands(out, facts);
	put_results(out, facts->bundle);
	put_check_without_kbundle(out, facts->bundle);
	kb_buf_puts(out, "\\par\\endgroup\n");
	kb_buf_dispose(&abstract);
}
