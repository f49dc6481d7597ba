/* Who owns a futex, where its lock keeps that. The kernel and the collector both run this code. */
#pragma once

#include "thread_events.h"

#define FUTEX_COMMAND 0x7f
#define FUTEX_COMMAND_LOCK_PI 6
#define FUTEX_COMMAND_LOCK_PI2 13
#define FUTEX_OWNER_MASK 0x3fffffff
#define FUTEX_HAS_WAITERS 0x80000000
#define LARGEST_TID (4 << 20)

/* glibc's contended mutex and write-locked rwlock, and where they keep their owners. */
#define MUTEX_CONTENDED 2
#define MUTEX_OWNER_OFFSET 8
#define RWLOCK_CONTENDED 3
#define RWLOCK_WRITER_OFFSET 16
/* musl's locked stream, and the bits of a mutex's type that make it keep an owner. */
#define STREAM_CONTENDED 0x40000000
#define MUSL_OWNED_TYPES 0xf
#define MUSL_SHARED_TYPE 0x80

#define OWNER_INLINE static inline __attribute__((always_inline))

/* Each side defines these for itself. A word that cannot be read is 0. */
struct lock_memory;
static __u64 lock_word(struct lock_memory *memory, __u64 address, __u32 size);

OWNER_INLINE int is_pi_lock(__u32 operation)
{
	const __u32 command = operation & FUTEX_COMMAND;

	return command == FUTEX_COMMAND_LOCK_PI || command == FUTEX_COMMAND_LOCK_PI2;
}

/*
 * A robust mutex of glibc's has its owner in the word, and again after it. Many of musl's objects
 * have a small count there, so of those it must be a mutex of a type that keeps one.
 */
OWNER_INLINE __u32 owner_in_word(struct lock_memory *memory, __u64 word)
{
	const __u32 tid = lock_word(memory, word, 4) & FUTEX_OWNER_MASK;
	__u32 type;

	if (lock_word(memory, word + MUTEX_OWNER_OFFSET, 4) == tid)
		return tid;
	if (word % 8 != 4)
		return 0;
	type = lock_word(memory, word - 4, 4) & ~MUSL_SHARED_TYPE;
	return type <= MUSL_OWNED_TYPES && type ? tid : 0;
}

/* `operation` and `value` are the second and third arguments of the thread's futex call. */
OWNER_INLINE void find_futex_owner(struct wait_reason *reason, __u32 operation, __u32 value,
				   struct lock_memory *memory)
{
	const __u64 word = reason->address;
	__u64 after;

	reason->owner_form = OWNER_TID;
	reason->owner = 0;
	if (is_pi_lock(operation) || (value ^ STREAM_CONTENDED) - 1 < LARGEST_TID) {
		reason->owner = lock_word(memory, word, 4) & FUTEX_OWNER_MASK;
	} else if (value == MUTEX_CONTENDED) {
		/* A mutex has its owner and its count of users here, and a stream a pthread_t. */
		after = lock_word(memory, word + MUTEX_OWNER_OFFSET, 8);
		reason->owner = after >> 32 ? after : 0;
		reason->owner_form = (__u32)after > LARGEST_TID ? OWNER_DESCRIPTOR : OWNER_TID;
	} else if (value == RWLOCK_CONTENDED) {
		reason->owner = lock_word(memory, (word & ~7ULL) + RWLOCK_WRITER_OFFSET, 4);
	} else if ((value ^ FUTEX_HAS_WAITERS) - 1 < LARGEST_TID) {
		reason->owner = owner_in_word(memory, word);
	}
}
