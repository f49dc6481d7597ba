-- What each futex is used as, by each stack that waits on it. futex_kinds.sql takes the result.

-- `wait` holds for the innermost user frames, of which an interpreter's do not count, and
-- `wait_in` for the code that called libc.
CREATE TEMP TABLE futex_stack (
	stack_id INTEGER PRIMARY KEY, rule, kind, lock_kind, call, alignment, word_offset, is_parked
);

WITH above AS (
	SELECT s.id AS stack_id, f.id AS frame_id,
		sum(NOT f.inlined AND f.role != 'interpreter') OVER upwards + f.inlined AS level,
		f.role != 'libc' AND sum(f.role != 'libc') OVER upwards = 1 AS calls_libc
	FROM stack s, json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value
	WHERE s.id IN (SELECT stack_id FROM off_cpu_group WHERE address IS NOT NULL AND coalesce(syscall, '') NOT IN ('flock', 'fcntl'))
		AND NOT f.kernel AND j.key < 64
	WINDOW upwards AS (PARTITION BY s.id ORDER BY j.key)
),
fitting AS MATERIALIZED (
	SELECT * FROM above JOIN frame_trait USING (frame_id)
	WHERE trait = 'wait' AND level <= 10 OR trait = 'wait_in' AND calls_libc
)
INSERT INTO futex_stack
SELECT stack_id, min(precedence), kind, lock_kind, call, alignment, word_offset,
	stack_id IN (SELECT stack_id FROM fitting WHERE word = 'waiter')
FROM fitting GROUP BY stack_id;

-- `seen_as` is the collector's kind: `lock` where the word held 2, as a contended mutex's does.
CREATE TEMP TABLE futex_use AS
SELECT u.*, s.kind, s.lock_kind, s.call, (word & -alignment) - word_offset AS address,
	coalesce(is_parked, 0) AS is_parked, waiter.function, 0 AS is_owned
FROM (
	SELECT t.process_id, o.address AS word, o.kind AS seen_as, coalesce(o.stack_id, 0) AS stack_id,
		sum(o.count) AS waits, max(o.timed) AS timed, sum(o.owned) AS owners
	FROM off_cpu_group o JOIN thread t ON t.id = o.thread_id
	WHERE o.address IS NOT NULL AND o.kind IN ('lock', 'join', 'futex') AND coalesce(o.syscall, '') NOT IN ('flock', 'fcntl')
	GROUP BY 1, 2, 3, 4
) u LEFT JOIN futex_stack s USING (stack_id) LEFT JOIN site waiter USING (stack_id);

CREATE UNIQUE INDEX temp.futex_use_key ON futex_use (process_id, word, seen_as, stack_id);

-- Where each doubtful use was woken from, with the waiting that this ended.
CREATE TEMP TABLE futex_wake AS
SELECT u.rowid AS use_id, o.waker_stack_id AS stack_id, total(o.woken_ns - o.start_ns) AS wait_ns
FROM (SELECT 1 FROM futex_use WHERE lock_kind = 'maybe' OR is_parked OR kind IS NULL AND seen_as = 'lock' LIMIT 1)
CROSS JOIN off_cpu o JOIN thread t ON t.id = o.thread_id CROSS JOIN futex_use u
	ON (u.process_id, u.word, u.seen_as, u.stack_id) = (t.process_id, o.address, o.kind, coalesce(o.stack_id, 0))
WHERE coalesce(o.stack_id, 0) IN (SELECT stack_id FROM futex_use WHERE lock_kind = 'maybe' OR is_parked OR kind IS NULL)
	AND o.address IS NOT NULL AND (o.waker_stack_id IS NOT NULL OR o.unfinished)
GROUP BY 1, 2;

-- A value proves nothing. A word is a mutex's if it named a thread as its owner, if a lock's own
-- code waited on it, or if code that no description knows was woken by an unlock.
UPDATE futex_use SET is_owned = 1 WHERE seen_as = 'lock' AND (process_id, word) IN (
	SELECT process_id, word FROM futex_use
	WHERE owners AND seen_as = 'lock' AND coalesce(kind, 'cond') = 'cond' OR kind = 'lock'
	UNION ALL
	SELECT process_id, word FROM futex_wake w JOIN futex_use u ON u.rowid = w.use_id
	WHERE u.kind IS NULL AND EXISTS (
		SELECT 1 FROM stack_trait t JOIN frame f ON f.id = t.frame_id
		WHERE t.stack_id = w.stack_id AND trait = 'unlock' AND NOT f.kernel));

-- Below pthread_cond_wait, that is the taking back of its mutex.
UPDATE futex_use SET kind = 'lock', lock_kind = 'mutex', address = word, is_parked = 0
WHERE is_owned AND coalesce(kind, 'cond') = 'cond';

-- Some objects serve both as locks and to wait for work. One is a mutex where the function that
-- waits for it is the one that releases it, or is a lock's own way in.
WITH used AS MATERIALIZED (
	SELECT u.process_id, iif(is_parked, u.function, word) AS object
	FROM futex_wake w JOIN futex_use u ON u.rowid = w.use_id
	JOIN stack_site s ON s.stack_id = u.stack_id JOIN frame f ON f.id = s.own_id
	LEFT JOIN stack_site ws ON ws.stack_id = w.stack_id LEFT JOIN frame waker ON waker.id = ws.own_id
	WHERE u.lock_kind = 'maybe' GROUP BY 1, 2
	HAVING total(wait_ns * (f.function IS waker.function OR
			f.id IN (SELECT frame_id FROM frame_trait WHERE trait = 'acquire'))) >= 0.9 * total(wait_ns)
)
UPDATE futex_use SET kind = 'lock', lock_kind = 'mutex'
WHERE lock_kind = 'maybe' AND (process_id, iif(is_parked, function, word)) IN used;

-- A parked waiter's word does not lead to its lock. The functions that take one lock wake each other,
-- so each group of those stands for one. Its number is above every address.
CREATE TEMP TABLE parked_link AS
WITH link AS MATERIALIZED (
	SELECT DISTINCT u.process_id, u.function AS waiter, coalesce(waker.function, u.function) AS waker
	FROM futex_use u LEFT JOIN futex_wake w ON w.use_id = u.rowid LEFT JOIN site waker ON waker.stack_id = w.stack_id
	WHERE u.is_parked AND u.kind = 'lock'
)
SELECT * FROM link UNION SELECT process_id, waker, waiter FROM link;

CREATE INDEX temp.parked_link_key ON parked_link (process_id, waiter);

WITH RECURSIVE reached (process_id, start, function) AS (
	SELECT process_id, waiter, waiter FROM parked_link
	UNION
	SELECT r.process_id, r.start, l.waker FROM reached r
	JOIN parked_link l ON l.process_id = r.process_id AND l.waiter = r.function
),
numbered AS (
	SELECT process_id, start, (1 << 61) + dense_rank() OVER (ORDER BY min(function)) AS address
	FROM reached GROUP BY 1, 2
)
UPDATE futex_use AS u SET address = n.address FROM numbered n
WHERE u.is_parked AND u.kind = 'lock' AND u.process_id = n.process_id AND u.function = n.start;

-- Python's threads wait for the GIL on a condition variable, yet it is a lock like any other.
UPDATE futex_use AS u SET kind = 'lock', lock_kind = 'gil', call = 'take_gil', address = gil.address, is_parked = 0
FROM (
	SELECT process_id, address AS word, min(address) OVER (PARTITION BY process_id) AS address
	FROM variable WHERE name = 'GIL'
) gil WHERE u.process_id = gil.process_id AND u.word = gil.word;

-- One function may serve a call with a time limit and without.
UPDATE futex_use SET call = iif(timed, 'pthread_timedjoin_np', 'pthread_join')
WHERE call IN ('pthread_join', 'pthread_timedjoin_np') AND timed IS NOT NULL;

UPDATE futex_use SET call = replace(call, '_timed', '_') WHERE NOT timed AND NOT is_owned AND call GLOB '*_timed*';

DROP TABLE parked_link;
DROP TABLE futex_wake;
DROP TABLE futex_stack;
