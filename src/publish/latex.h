/*
 * Users' text for LaTeX and BibTeX. It must get through pdflatex with no package, so each character beyond ASCII is
 * spelt with LaTeX's own commands. One that has none is set as it is by XeLaTeX and LuaLaTeX, and by its code
 * elsewhere.
 */
#ifndef KB_PUBLISH_LATEX_H
#define KB_PUBLISH_LATEX_H

#include "base/buf.h"

/* For LaTeX, and for a BibTeX field in braces. Control characters come out as \xNN. */
void kb_put_latex(kb_buf *out, const char *text);

/* A part of a name that BibTeX may cut after any letter. If it `stays_whole`, no space or comma in it parts it. */
void kb_put_bibtex_name(kb_buf *out, const char *text, bool stays_whole);

/* Whether pdflatex would print a code in place of a character of what those wrote. */
bool kb_latex_has_codes(const char *written);

#endif
