#pragma once

#define PACKING_HEAD_BYTES 512

/* The tool that packed a file, or NULL. `head` is its first bytes, padded with zeros. */
const char *packing_of(const char head[static PACKING_HEAD_BYTES]);
