-- Gives each futex wait its kind and call, and the address of its object in place of its word's.

-- `wait` holds for the innermost user frames, and `wait_in` for the code that called libc.
CREATE TEMP TABLE futex_stack (
	stack_id INTEGER PRIMARY KEY, rule, kind, lock_kind, call, alignment, word_offset
);

WITH above AS (
	SELECT s.id AS stack_id, f.id AS frame_id, row_number() OVER upwards AS level,
		f.role != 'libc' AND sum(f.role != 'libc') OVER upwards = 1 AS calls_libc
	FROM stack s, json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value
	WHERE s.id IN (SELECT stack_id FROM off_cpu WHERE address IS NOT NULL) AND NOT f.kernel
		AND j.key < 64
	WINDOW upwards AS (PARTITION BY s.id ORDER BY j.key)
)
INSERT INTO futex_stack
SELECT stack_id, min(precedence), kind, lock_kind, call, alignment, word_offset
FROM above JOIN frame_trait USING (frame_id)
WHERE trait = 'wait' AND level <= 10 OR trait = 'wait_in' AND calls_libc GROUP BY stack_id;

-- Totals have no stack, so a word is what most of its recorded waits say. `seen_as` is the
-- collector's kind, which tells apart the uses of a word whose memory was reused.
CREATE TEMP TABLE futex_word (
	process_id INTEGER,
	word INTEGER,
	seen_as TEXT,
	kind TEXT,
	lock_kind TEXT,
	call TEXT,
	address INTEGER,
	PRIMARY KEY (process_id, word, seen_as)
) WITHOUT ROWID;

-- A wait for a mutex below pthread_cond_wait is the taking back of that mutex.
INSERT OR IGNORE INTO futex_word
SELECT process_id, word, seen_as,
	CASE WHEN retakes THEN 'lock' ELSE kind END, CASE WHEN retakes THEN 'mutex' ELSE lock_kind END,
	call, CASE WHEN retakes THEN word ELSE (word & -alignment) - word_offset END
FROM (
	SELECT t.process_id, o.address AS word, o.kind AS seen_as, s.kind, s.lock_kind,
		-- The timed join leaves no frame of its own.
		iif(s.call = 'pthread_join' AND max(o.timed), 'pthread_timedjoin_np', s.call) AS call,
		s.alignment, s.word_offset, o.kind = 'lock' AND s.kind = 'cond' AS retakes, count(*) AS waits
	FROM off_cpu o JOIN thread t ON t.id = o.thread_id JOIN futex_stack s USING (stack_id)
	WHERE o.address IS NOT NULL AND o.kind IN ('lock', 'join', 'futex')
	GROUP BY t.process_id, o.address, o.kind, s.rule
) ORDER BY waits DESC;

-- A barrier's word looks like a mutex's whenever it holds 2, and a timed lock's like any other.
INSERT OR IGNORE INTO futex_word
SELECT process_id, word, CASE seen_as WHEN 'lock' THEN 'futex' ELSE 'lock' END, kind, lock_kind,
	call, address
FROM futex_word WHERE kind IN ('barrier', 'lock');

-- Some objects serve both as locks and to wait for work. One is a mutex where the function that
-- waits for it is the one that releases it, or is a lock's own way in.
UPDATE futex_word AS w SET kind = 'lock', lock_kind = 'mutex'
FROM (
	SELECT t.process_id, o.address
	FROM off_cpu o JOIN thread t ON t.id = o.thread_id
	JOIN stack_site s USING (stack_id) JOIN frame f ON f.id = s.own_id
	LEFT JOIN stack_site ws ON ws.stack_id = o.waker_stack_id LEFT JOIN frame waker ON waker.id = ws.own_id
	WHERE EXISTS (SELECT 1 FROM futex_word WHERE lock_kind = 'maybe') AND o.kind = 'futex'
		AND (waker.id IS NOT NULL OR o.unfinished)
	GROUP BY 1, 2
	HAVING total((o.woken_ns - o.start_ns) * (f.function = waker.function OR
			f.id IN (SELECT frame_id FROM frame_trait WHERE trait = 'acquire')))
		>= 0.9 * total(o.woken_ns - o.start_ns)
) used
WHERE w.lock_kind = 'maybe' AND w.process_id = used.process_id AND w.word = used.address;

-- Python's threads wait for the GIL on a condition variable, yet it is a lock like any other.
REPLACE INTO futex_word
SELECT v.process_id, v.address, seen_as.value, 'lock', 'gil', 'take_gil',
	min(v.address) OVER (PARTITION BY v.process_id)
FROM variable v, json_each('["lock", "futex"]') seen_as WHERE v.name = 'GIL';

UPDATE off_cpu AS o SET kind = w.kind, address = w.address, call = CASE
	WHEN w.lock_kind = 'gil' OR w.kind = 'join' AND o.timed THEN w.call
	ELSE coalesce((SELECT call FROM futex_stack WHERE stack_id = o.stack_id), w.call) END
FROM thread t, futex_word w
WHERE t.id = o.thread_id AND (w.process_id, w.word, w.seen_as) = (t.process_id, o.address, o.kind);

UPDATE wait_total AS o SET kind = w.kind, address = w.address, call = w.call
FROM thread t, futex_word w
WHERE t.id = o.thread_id AND (w.process_id, w.word, w.seen_as) = (t.process_id, o.address, o.kind);

-- What lies beside another object's word is not an owner.
UPDATE off_cpu SET owner_id = NULL WHERE owner_id IS NOT NULL AND kind NOT IN ('lock', 'join');

-- The object takes the name of its word, less the word's own offset.
INSERT OR IGNORE INTO variable
SELECT w.process_id, w.address, CASE
	WHEN v.name GLOB '*+' || (w.word - w.address) OR v.name GLOB printf('*+0x%x', w.word - w.address)
	THEN rtrim(rtrim(v.name, '0123456789abcdefx'), '+') ELSE v.name END
FROM futex_word w JOIN variable v ON v.process_id = w.process_id AND v.address = w.word;

INSERT OR IGNORE INTO lock (process_id, address, kind)
SELECT process_id, address, lock_kind FROM futex_word WHERE kind = 'lock'
UNION ALL
SELECT DISTINCT t.process_id, w.address, 'mutex'
FROM wait_total w JOIN thread t ON t.id = w.thread_id
WHERE w.kind = 'lock' AND w.address IS NOT NULL;

DROP TABLE futex_word;
DROP TABLE futex_stack;
