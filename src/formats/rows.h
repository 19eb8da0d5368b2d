/*
 * What the formats share in which each row, or each match of a pattern, is one sample. Rows with the same
 * implementation and axes are one case. Faults are KB_EINPUT.
 */
#ifndef KB_FORMATS_ROWS_H
#define KB_FORMATS_ROWS_H

#include "base/index.h"
#include "formats/cases.h"
#include "formats/figure.h"
#include "model/plan.h"

/* One launch as it is read. Starts with the first four. */
typedef struct {
	kb_program_cases *cases;
	const kb_plan *plan; /* as kb_plan_whole gives it */
	const kb_command_recipe *command;
	kb_listener listener; /* is told what looks wrong, and what came closest if nothing fits */
	kb_index known;
	kb_arena scratch; /* for one row; kb_rows_add empties it */
} kb_rows;

/* One figure of a row, with the texts that the program printed. */
typedef struct {
	kb_case_label label;
	const char *value; /* as kb_figure_parse takes it */
	const char *unit;  /* NULL for the recipe's */
} kb_row;

kb_status kb_rows_add(kb_rows *rows, const kb_row *row, kb_error *err);

/* Gives the cell of the current row in a column, or NULL if there is no such column. */
typedef const char *(*kb_cell_fn)(const char *column, void *context);

/*
 * Set the label and the unit of the figure in `column`, which is among kb_rows_values. False if the row is left out, by
 * "where" or because its unit is of another kind.
 */
bool kb_rows_label(kb_row *out, kb_rows *rows, const kb_pair *column, kb_cell_fn cell, void *context);

/* The error for a table of which every row was left out. */
kb_status kb_rows_fail_left_out(const kb_rows *rows, kb_error *err);

/* The recipe's columns of times or else of rates. */
const kb_pairs *kb_rows_values(const kb_rows *rows);

/* The first column that the recipe names and the row lacks, or NULL. */
const char *kb_rows_missing(const kb_rows *rows, kb_cell_fn cell, void *context);

/* Before any launch, when the axes have no real values yet: that the stated work names only them. */
kb_status kb_rows_check_work(const kb_workload *workload, kb_error *err);
/* The same for a format whose axes are its "columns". */
kb_status kb_rows_check_columns(const kb_plan *plan, const kb_command_recipe *command, kb_error *err);

/* End the launch, and warn of times that were printed with too few digits, or that seem to be of different cases. */
kb_status kb_rows_finish(kb_rows *rows, kb_error *err);

void kb_rows_dispose(kb_rows *rows);

#endif
