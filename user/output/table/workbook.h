/* An XLSX file with a sheet for each section. Text is stored as text, never as a formula. */
#pragma once

#include "output/table/table.h"

/* Failures go into output->rc. Finishing writes the file to output->out. */
void workbook_open(struct table_output *output);
void workbook_finish(struct table_output *output);
