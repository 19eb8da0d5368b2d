/* The figures that every view gives of a checked run: its one time, the rates made from that, and its noise. */
#ifndef KB_VERIFY_FIGURES_H
#define KB_VERIFY_FIGURES_H

#include "model/quantity.h"

/* Fill those members of the run's kb_info. */
kb_status kb_run_derive_figures(kb_bundle *run, kb_error *err);

/* Its time or one of its rates. NaN if it failed, or if its workload does not state that work. */
double kb_run_figure(const kb_bundle *run, kb_quantity quantity);

#endif
