/* Making a trace runnable: a problem, a candidate and a spec for the torch runner, written beside its sources. */
#ifndef KB_IMPORT_FLASHINFER_RECIPE_H
#define KB_IMPORT_FLASHINFER_RECIPE_H

#include "import/flashinfer/dataset.h"
#include "import/flashinfer/trace.h"

/*
 * Add the trace's definition, solution and stored inputs to a draft that has its record, and a recipe. KB_EINPUT, with
 * the reason, if it cannot be rerun; the draft is then whole, with the sources that there are and no recipe.
 */
kb_status kb_trace_add_sources(kb_draft *draft, const kb_importer *importer, kb_dataset *dataset, const kb_trace *trace,
                               kb_error *err);

#endif
