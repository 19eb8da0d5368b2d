#include "publish/latex.h"

#include "base/error.h"
#include "base/text.h"

#include <ctype.h>
#include <utf8proc.h>

/* BibTeX takes a group that starts with a command for one letter, so that is the form of every spelling here. */
#define CODES_START "{\\ifdefined\\Umathchar "

enum { PARTS_MAX = 8 };

typedef struct {
	int32_t character;
	const char *latex;
} spelling;

/* clang-format off */
static const spelling in_math[] = {
	{0x03b1, "\\alpha"}, {0x03b2, "\\beta"}, {0x03b3, "\\gamma"}, {0x03b4, "\\delta"}, {0x03b5, "\\varepsilon"},
	{0x03b6, "\\zeta"}, {0x03b7, "\\eta"}, {0x03b8, "\\theta"}, {0x03b9, "\\iota"}, {0x03ba, "\\kappa"},
	{0x03bb, "\\lambda"}, {0x03bc, "\\mu"}, {0x03bd, "\\nu"}, {0x03be, "\\xi"}, {0x03bf, "o"}, {0x03c0, "\\pi"},
	{0x03c1, "\\rho"}, {0x03c2, "\\varsigma"}, {0x03c3, "\\sigma"}, {0x03c4, "\\tau"}, {0x03c5, "\\upsilon"},
	{0x03c6, "\\varphi"}, {0x03c7, "\\chi"}, {0x03c8, "\\psi"}, {0x03c9, "\\omega"}, {0x03d1, "\\vartheta"},
	{0x03d5, "\\phi"}, {0x03f5, "\\epsilon"}, {0x0393, "\\Gamma"}, {0x0394, "\\Delta"}, {0x0398, "\\Theta"},
	{0x039b, "\\Lambda"}, {0x039e, "\\Xi"}, {0x03a0, "\\Pi"}, {0x03a3, "\\Sigma"}, {0x03a5, "\\Upsilon"},
	{0x03a6, "\\Phi"}, {0x03a8, "\\Psi"}, {0x03a9, "\\Omega"}, {0x2264, "\\leq"}, {0x2265, "\\geq"},
	{0x2a7d, "\\leq"}, {0x2a7e, "\\geq"}, {0x2260, "\\neq"}, {0x2248, "\\approx"}, {0x2243, "\\simeq"},
	{0x2261, "\\equiv"}, {0x223c, "\\sim"}, {0x221d, "\\propto"}, {0x226a, "\\ll"}, {0x226b, "\\gg"},
	{0x00b1, "\\pm"}, {0x2213, "\\mp"}, {0x00d7, "\\times"}, {0x00f7, "\\div"}, {0x2212, "-"}, {0x00b7, "\\cdot"},
	{0x22c5, "\\cdot"}, {0x2217, "\\ast"}, {0x2218, "\\circ"}, {0x2022, "\\bullet"}, {0x2295, "\\oplus"},
	{0x2297, "\\otimes"}, {0x2299, "\\odot"}, {0x221a, "\\surd"}, {0x221e, "\\infty"}, {0x2211, "\\sum"},
	{0x220f, "\\prod"}, {0x222b, "\\int"}, {0x2202, "\\partial"}, {0x2207, "\\nabla"}, {0x2206, "\\Delta"},
	{0x2208, "\\in"}, {0x2209, "\\notin"}, {0x2282, "\\subset"}, {0x2286, "\\subseteq"}, {0x2229, "\\cap"},
	{0x222a, "\\cup"}, {0x2205, "\\emptyset"}, {0x2200, "\\forall"}, {0x2203, "\\exists"}, {0x00ac, "\\neg"},
	{0x2227, "\\wedge"}, {0x2228, "\\vee"}, {0x22a4, "\\top"}, {0x22a5, "\\perp"}, {0x2016, "\\Vert"},
	{0x27e8, "\\langle"}, {0x27e9, "\\rangle"}, {0x2308, "\\lceil"}, {0x2309, "\\rceil"}, {0x230a, "\\lfloor"},
	{0x230b, "\\rfloor"}, {0x2190, "\\leftarrow"}, {0x2192, "\\rightarrow"}, {0x2191, "\\uparrow"},
	{0x2193, "\\downarrow"}, {0x2194, "\\leftrightarrow"}, {0x21d2, "\\Rightarrow"}, {0x21d4, "\\Leftrightarrow"},
	{0x21a6, "\\mapsto"}, {0x2113, "\\ell"}, {0x210f, "\\hbar"}, {0x00b0, "^\\circ"}, {0x2032, "'"},
	{0x2033, "''"}, {0x00bd, "\\frac12"}, {0x00bc, "\\frac14"}, {0x00be, "\\frac34"}, {0x2713, "\\surd"},
	{0x2020, "\\dagger"}, {0x2021, "\\ddagger"}, {0},
};

static const spelling in_text[] = {
	{0x00df, "\\ss"}, {0x00e6, "\\ae"}, {0x00c6, "\\AE"}, {0x0153, "\\oe"}, {0x0152, "\\OE"}, {0x00f8, "\\o"},
	{0x00d8, "\\O"}, {0x0142, "\\l"}, {0x0141, "\\L"}, {0x0131, "\\i"}, {0x0237, "\\j"},
	{0x00a1, "\\textexclamdown"}, {0x00bf, "\\textquestiondown"}, {0x2013, "\\textendash"},
	{0x2014, "\\textemdash"}, {0x2018, "\\textquoteleft"}, {0x2019, "\\textquoteright"},
	{0x02bc, "\\textquoteright"}, {0x02bb, "\\textquoteleft"}, {0x201c, "\\textquotedblleft"},
	{0x201d, "\\textquotedblright"}, {0x2026, "\\ldots"}, {0x00a7, "\\S"}, {0x00b6, "\\P"}, {0x00a3, "\\pounds"},
	{0x20ac, "\\texteuro"}, {0x00a9, "\\copyright"}, {0x00ae, "\\textregistered"}, {0x2122, "\\texttrademark"},
	{0x2010, "\\mbox{-}"}, {0x2011, "\\mbox{-}"}, {0},
};

/* These are not in LaTeX's default font encoding. */
static const spelling in_t1[] = {
	{0x0111, "\\dj"}, {0x0110, "\\DJ"}, {0x00f0, "\\dh"}, {0x00d0, "\\DH"}, {0x00fe, "\\th"}, {0x00de, "\\TH"},
	{0x014b, "\\ng"}, {0x014a, "\\NG"}, {0x00ab, "\\guillemotleft"}, {0x00bb, "\\guillemotright"},
	{0x201e, "\\quotedblbase"}, {0x201a, "\\quotesinglbase"}, {0},
};
/* clang-format on */

/* The capitals from alpha to omega that look like Latin ones. */
static const char greek_capitals[] = "AB  EZH IK MN O P  T  X";

/* A combining mark. TeX cannot put a text accent on what has one already, but it can a mathematical one. */
typedef struct {
	int32_t character;
	const char *in_text, *in_math; /* either may be NULL */
} mark;

enum { HORN = 0x31b, OGONEK = 0x328 };

static const mark marks[] = {
        {0x300, "\\`", "\\grave"},
        {0x301, "\\'", "\\acute"},
        {0x302, "\\^", "\\hat"},
        {0x303, "\\~", "\\tilde"},
        {0x304, "\\=", "\\bar"},
        {0x306, "\\u", "\\breve"},
        {0x307, "\\.", "\\dot"},
        {0x308, "\\\"", "\\ddot"},
        /* Vietnamese's hook is a raised comma, from the roman font. */
        {0x309, NULL, "\\mathaccent28711"},
        {0x30a, "\\r", "\\mathring"},
        {0x30b, "\\H", NULL},
        {0x30c, "\\v", "\\check"},
        {HORN, "\\mbox", NULL},
        {0x323, "\\d", NULL},
        {0x326, "\\textcommabelow", NULL},
        {0x327, "\\c", NULL},
        {OGONEK, "\\fontencoding{T1}\\selectfont\\k", NULL},
        {0x331, "\\b", NULL},
};

static const char *find(const spelling *table, int32_t character)
{
	while (table->latex != NULL && table->character != character)
		table++;
	return table->latex;
}

static const mark *find_mark(int32_t character)
{
	for (size_t i = 0; i < KB_COUNT(marks); i++)
		if (marks[i].character == character)
			return &marks[i];
	return NULL;
}

/* BibTeX counts braces even after a backslash. */
static const char *ascii_command(int32_t c)
{
	static const char *const commands[] = {
	        ['\\'] = "\\textbackslash{}",
	        ['{'] = "\\textbraceleft{}",
	        ['}'] = "\\textbraceright{}",
	        ['%'] = "\\%",
	        ['_'] = "\\_",
	        ['&'] = "\\&",
	        ['#'] = "\\#",
	        ['$'] = "\\$",
	        ['~'] = "\\textasciitilde{}",
	        ['^'] = "\\textasciicircum{}",
	        ['<'] = "\\textless{}",
	        ['>'] = "\\textgreater{}",
	        ['|'] = "\\textbar{}",
	        ['['] = "{[}",
	        [']'] = "{]}",
	        ['*'] = "{*}",
	        ['"'] = "{\\texttt{\\char34}}",
	        ['`'] = "\\textasciigrave{}",
	};

	return (size_t)c < KB_COUNT(commands) ? commands[c] : NULL;
}

/* A character by the tables alone. Like those below, this returns whether it could, and else leaves rubbish in `out`.
 */
static bool put_listed(kb_buf *out, int32_t c)
{
	const char *latex;

	if (c >= 0x391 && c < 0x391 + (int32_t)strlen(greek_capitals) && greek_capitals[c - 0x391] != ' ')
		kb_buf_add(out, &greek_capitals[c - 0x391], 1);
	else if ((latex = ascii_command(c)) != NULL)
		kb_buf_puts(out, latex);
	else if (c < 0x80)
		kb_buf_printf(out, "%c", (char)c);
	else if ((latex = find(in_math, c)) != NULL)
		kb_buf_printf(out, "{\\ensuremath{%s}}", latex);
	else if ((latex = find(in_text, c)) != NULL)
		kb_buf_printf(out, "{%s}", latex);
	else if ((latex = find(in_t1, c)) != NULL)
		kb_buf_printf(out, "{\\UseTextSymbol{T1}{%s}}", latex);
	else
		return false;
	return true;
}

static bool is_above(int32_t mark_character)
{
	return utf8proc_get_property(mark_character)->combining_class == 230;
}

/* `parts` is a letter and its marks, those below it first. */
static bool put_marked(kb_buf *out, const int32_t *parts, size_t count, bool drops_dot)
{
	const mark *last = find_mark(parts[count - 1]);
	bool is_stacked, could;

	if (count == 1 && drops_dot && (parts[0] == 'i' || parts[0] == 'j')) {
		kb_buf_printf(out, "\\%c", (char)parts[0]);
		return true;
	}
	if (count == 1)
		return put_listed(out, parts[0]);
	if (last == NULL)
		return false;
	is_stacked = last->in_math != NULL && (count > 2 || last->in_text == NULL || parts[0] >= 0x370);
	if (is_stacked)
		kb_buf_printf(out, "{\\ensuremath{%s{\\mbox{", last->in_math);
	else
		kb_buf_printf(out, "{%s{", last->in_text);
	could = put_marked(out, parts, count - 1, drops_dot || is_above(last->character));
	kb_buf_puts(out, is_stacked                ? "}}}}"
	                 : last->character == HORN ? "\\kern-.17em\\lower.2ex\\hbox{'}\\kern-.08em}}"
	                                           : "}}");
	return could;
}

/* A character with the marks that follow it, which is `len` bytes long. */
static bool put_cluster(kb_buf *out, const char *text, size_t len)
{
	int32_t parts[PARTS_MAX], first;
	utf8proc_ssize_t count, used = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)len, &first);
	const utf8proc_property_t *property = utf8proc_get_property(first);
	const char *raised = property->decomp_type == UTF8PROC_DECOMP_TYPE_SUPER ? "{\\textsuperscript{"
	                     : property->decomp_type == UTF8PROC_DECOMP_TYPE_SUB ? "{\\textsubscript{"
	                                                                         : "";
	bool could = true;

	if ((size_t)used == len && put_listed(out, first))
		return true;
	/* This takes ligatures, wide and bold forms and the like apart too, and drops what is invisible. */
	count = utf8proc_decompose((const uint8_t *)text, (utf8proc_ssize_t)len, parts, PARTS_MAX,
	                           UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
	if (count < 0 || count > PARTS_MAX)
		return false;
	kb_buf_puts(out, raised);
	for (size_t start = 0, end; could && start < (size_t)count; start = end) {
		for (end = start + 1; end < (size_t)count && utf8proc_get_property(parts[end])->combining_class > 0;)
			end++;
		could = put_marked(out, parts + start, end - start, false);
	}
	kb_buf_puts(out, raised[0] != '\0' ? "}}" : "");
	return could;
}

static size_t cluster_length(const char *text)
{
	int32_t character;
	size_t len = kb_text_prefix(text, 1);

	while (utf8proc_iterate((const uint8_t *)text + len, -1, &character) > 0 &&
	       utf8proc_get_property(character)->combining_class > 0)
		len += kb_text_prefix(text + len, 1);
	return len;
}

/* The length of what LaTeX has no commands for at the start of `text`. */
static size_t unspelt_length(const char *text)
{
	kb_buf trial = {0};
	size_t len = 0;

	while (text[len] != '\0' && !put_cluster(&trial, text + len, cluster_length(text + len)))
		len += cluster_length(text + len);
	kb_buf_dispose(&trial);
	return len;
}

static void put_codes(kb_buf *out, const char *text, size_t len)
{
	int32_t character;

	kb_buf_puts(out, CODES_START);
	/* A mark may sit on one of TeX's own characters. */
	for (size_t i = 0; i < len; i++)
		if (ascii_command((unsigned char)text[i]) != NULL)
			kb_buf_puts(out, ascii_command(text[i]));
		else
			kb_buf_add(out, text + i, 1);
	kb_buf_puts(out, "\\else");
	for (size_t at = 0; at < len; at += kb_text_prefix(text + at, 1)) {
		utf8proc_iterate((const uint8_t *)text + at, -1, &character);
		kb_buf_printf(out, "%s[U+%04X]", at > 0 ? "\\allowbreak " : "", (unsigned)character);
	}
	kb_buf_puts(out, "\\fi}");
}

/* In a name all that is not written as it is gets a group of its own, and so do the `grouped` characters. */
static void put_text(kb_buf *out, const char *text, bool is_name, const char *grouped)
{
	kb_buf safe = {0}, letter = {0};
	size_t len;

	kb_text_put_safe(&safe, text);
	for (const char *at = kb_buf_text(&safe); *at != '\0' && !safe.failed; at += len) {
		if ((len = unspelt_length(at)) > 0) {
			put_codes(out, at, len);
			continue;
		}
		kb_buf_truncate(&letter, 0);
		put_cluster(&letter, at, len = cluster_length(at));
		if (is_name && kb_buf_text(&letter)[0] != '{' &&
		    (len > 1 || letter.len > 1 || strchr(grouped, *at) != NULL))
			kb_buf_printf(out, "{%s}", kb_buf_text(&letter));
		else
			kb_buf_puts(out, kb_buf_text(&letter));
		if (at[0] == '-' && at[1] == '-')
			kb_buf_puts(out, "{}");
	}
	out->failed |= safe.failed || letter.failed;
	kb_buf_dispose(&safe);
	kb_buf_dispose(&letter);
}

void kb_put_latex(kb_buf *out, const char *text)
{
	put_text(out, text, false, "");
}

void kb_put_bibtex_name(kb_buf *out, const char *text, bool stays_whole)
{
	kb_buf plain = {0};
	bool has_commands;

	kb_put_latex(&plain, text);
	has_commands = strchr(kb_buf_text(&plain), '\\') != NULL;
	/* Within braces around it all, a style that takes the first three letters would cut a command in two. */
	if (stays_whole && !has_commands)
		kb_buf_printf(out, "{%s}", kb_buf_text(&plain));
	else
		put_text(out, text, true, stays_whole ? " ," : "");
	out->failed |= plain.failed;
	kb_buf_dispose(&plain);
}

bool kb_latex_has_codes(const char *written)
{
	return strstr(written, CODES_START) != NULL;
}
