/* A column of integers, stored as differences from whichever guess fits it best. */
#pragma once

#include "session/bytes.h"

/* `cells` holds `rows` values of column 0, then of column 1... Earlier columns serve as guesses. */
void column_encode(GByteArray *out, const int64_t *cells, size_t rows, size_t column);
void column_decode(struct cursor *in, int64_t *cells, size_t rows, size_t column);
