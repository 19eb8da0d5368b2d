/*
 * Which runs share a plot against size, and what size is. A plot has one workload, device and way of timing, and one
 * value of each axis and parameter but those that make the size. doc/figures.md gives the rules.
 */
#ifndef KB_PUBLISH_PLOTS_H
#define KB_PUBLISH_PLOTS_H

#include "base/arena.h"

/* That many look different. A workload with more implementations gets further plots. */
#define KB_PLOT_STYLES 14

typedef struct {
	const kb_bundle *run;
	size_t style; /* of its implementation, the same in all plots of its workload */
	double size;
	const char *size_text; /* where the size is a text parameter, whose `size` is its place in the order */
} kb_plot_point;

typedef struct {
	const char *title;   /* the workload, and the values that all its points share */
	const char *machine; /* the device and the way of timing */
	const char *rerun;   /* whose reruns they are, in words; empty for the stored runs */
	const char *size_label;
	bool is_joined;                 /* its sizes lie on one line through the shapes */
	KB_ARRAY(kb_plot_point) points; /* by style, and then by size; there are at least two sizes */
} kb_plot;
typedef KB_ARRAY(kb_plot) kb_plots;

/* The plots of the catalog's runs and of the rerun that stands for each. Those with one title are neighbours. */
kb_status kb_plots_arrange(kb_plots *out, const kb_catalog *catalog, kb_arena *arena, kb_error *err);

#endif
