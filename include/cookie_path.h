/*
 * A kernel without attach cookies still keeps the path that a uprobe was made with. So the loader
 * spells the cookie there, lowest bit first, in steps that lead nowhere: "/." for 1 and "//" for 0.
 */
#pragma once

#define COOKIE_PATH_BYTES 128

/* The four bits that eight bytes of the path stand for. Of '.' and '/', only the dot is even. */
static inline __attribute__((always_inline)) __u64 cookie_bits_in(__u64 word)
{
	word = ~word;
	return (word >> 8 & 1) | (word >> 23 & 2) | (word >> 38 & 4) | (word >> 53 & 8);
}
