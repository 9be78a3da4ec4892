/* The engine's path for a few rows of x, where packing y would cost more than the product. */
#ifndef MERCER_GRAM_DIRECT_H
#define MERCER_GRAM_DIRECT_H

#include "gram/engine.h"

void mercer_direct_run(mercer_job *job, const mercer_multiplication *work);

/* Makes a dry run plan for this path on a few rows of x, as the live run may have so few. */
void mercer_direct_reserve(mercer_job *job, mercer_operand x, mercer_type type);

#endif
