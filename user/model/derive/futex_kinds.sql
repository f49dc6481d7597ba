-- Gives each futex wait its kind and call, and the address of its object in place of its word's.

-- Totals have no stack, so a word is what most of its recorded waits say.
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

INSERT OR IGNORE INTO futex_word
SELECT process_id, word, seen_as, kind, lock_kind, call, address FROM futex_use WHERE kind IS NOT NULL
GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY sum(waits) DESC;

-- A barrier's word looks like a mutex's whenever it holds 2, and a timed lock's like any other.
INSERT OR IGNORE INTO futex_word
SELECT process_id, word, CASE seen_as WHEN 'lock' THEN 'futex' ELSE 'lock' END, kind, lock_kind,
	call, address
FROM futex_word WHERE kind IN ('barrier', 'lock');

REPLACE INTO futex_word
SELECT v.process_id, v.address, seen_as.value, 'lock', 'gil', 'take_gil',
	min(v.address) OVER (PARTITION BY v.process_id)
FROM variable v, json_each('["lock", "futex"]') seen_as WHERE v.name = 'GIL';

-- A word that held 2 and of which nothing is known is taken to be like its process's others. Most
-- words of a large table of locks have only totals.
INSERT OR IGNORE INTO futex_word
WITH locking AS MATERIALIZED (
	SELECT process_id FROM futex_use WHERE seen_as = 'lock' GROUP BY 1 HAVING avg(kind IS 'lock') > 0.5
)
SELECT process_id, word, 'lock', iif(is_lock, 'lock', 'futex'), iif(is_lock, 'mutex', NULL), NULL, word FROM (
	SELECT process_id, word, 0 AS is_lock FROM futex_use WHERE seen_as = 'lock' AND stack_id
	UNION ALL
	SELECT t.process_id, w.address, t.process_id IN locking FROM wait_total w JOIN thread t ON t.id = w.thread_id
	WHERE w.kind = 'lock' AND w.address IS NOT NULL AND coalesce(w.syscall, '') NOT IN ('flock', 'fcntl')
) ORDER BY is_lock;

UPDATE futex_use AS u SET kind = w.kind, lock_kind = w.lock_kind, call = w.call, address = w.address
FROM futex_word w WHERE u.kind IS NULL AND (w.process_id, w.word, w.seen_as) = (u.process_id, u.word, u.seen_as);

-- A word may have several uses: its memory was reused, or it is where one thread parks for
-- anything. The listed waits of its other uses leave its totals for rows of their own.
CREATE TEMP TABLE other_use AS
SELECT u.* FROM futex_use u JOIN futex_word w USING (process_id, word, seen_as)
WHERE u.kind != w.kind OR u.address != w.address;

CREATE TEMP TABLE mixed_total AS
SELECT w.rowid AS id, w.* FROM wait_total w JOIN thread t ON t.id = w.thread_id
WHERE (t.process_id, w.address, w.kind) IN (SELECT process_id, word, seen_as FROM other_use);

CREATE INDEX temp.mixed_total_key ON mixed_total (thread_id, address, kind, time_ns);

CREATE TEMP TABLE moved_total AS
SELECT (
		SELECT id FROM mixed_total m WHERE (m.thread_id, m.address, m.kind) = (o.thread_id, u.word, u.seen_as)
			AND m.time_ns <= o.end_ns AND m.total_ns >= o.woken_ns - o.start_ns ORDER BY m.time_ns DESC LIMIT 1
	) AS id, u.kind, u.call, u.address, count(*) AS count, sum(o.woken_ns - o.start_ns) AS total_ns,
	max(o.woken_ns - o.start_ns) AS max_ns
FROM (SELECT 1 FROM other_use LIMIT 1) CROSS JOIN off_cpu o JOIN thread t ON t.id = o.thread_id JOIN other_use u
	ON (u.process_id, u.word, u.seen_as, u.stack_id) = (t.process_id, o.address, o.kind, o.stack_id)
WHERE o.listed GROUP BY 1, 2, 3, 4;

CREATE TEMP TABLE moved_sum AS
SELECT id, sum(v.count) AS count, sum(v.total_ns) AS total_ns FROM moved_total v JOIN mixed_total m USING (id)
GROUP BY id HAVING sum(v.count) <= m.count AND sum(v.total_ns) <= m.total_ns - m.short_ns;

UPDATE wait_total AS w SET count = w.count - s.count, total_ns = w.total_ns - s.total_ns,
	max_ns = min(w.max_ns, w.total_ns - s.total_ns)
FROM moved_sum s WHERE w.rowid = s.id;

DELETE FROM wait_total WHERE rowid IN (SELECT id FROM moved_sum) AND NOT count;

UPDATE wait_total AS o SET kind = w.kind, address = w.address, call = w.call
FROM thread t, futex_word w
WHERE t.id = o.thread_id AND (w.process_id, w.word, w.seen_as) = (t.process_id, o.address, o.kind);

INSERT INTO wait_total (thread_id, time_ns, kind, call, syscall, address, as_syscall, count, total_ns, max_ns, short_ns)
SELECT thread_id, time_ns, v.kind, v.call, syscall, v.address, as_syscall, v.count, v.total_ns, v.max_ns, 0
FROM moved_total v JOIN mixed_total USING (id) WHERE id IN (SELECT id FROM moved_sum);

UPDATE off_cpu_group AS o SET kind = u.kind, address = u.address, call = u.call
FROM thread t, futex_use u
WHERE t.id = o.thread_id AND o.address IS NOT NULL AND u.kind IS NOT NULL
	AND (u.process_id, u.word, u.seen_as, u.stack_id) = (t.process_id, o.address, o.kind, coalesce(o.stack_id, 0));

-- The object takes the name and the key of its word, less the word's own offset.
INSERT OR IGNORE INTO variable
SELECT w.process_id, w.address, CASE
	WHEN v.name GLOB '*+' || (w.word - w.address) OR v.name GLOB printf('*+0x%x', w.word - w.address)
	THEN rtrim(rtrim(v.name, '0123456789abcdefx'), '+') ELSE v.name END
FROM futex_use w JOIN variable v ON v.process_id = w.process_id AND v.address = w.word
WHERE w.address IS NOT NULL AND NOT w.is_parked
UNION ALL
SELECT w.process_id, w.address, v.name
FROM futex_word w JOIN variable v ON v.process_id = w.process_id AND v.address = w.word WHERE w.lock_kind = 'gil';

-- Until lock_ids.sql numbers them, `id` is the key of a lock that processes share.
INSERT OR IGNORE INTO lock (process_id, address, kind, id)
SELECT w.process_id, w.address, w.lock_kind, s.key - (w.word - w.address)
FROM (
	SELECT process_id, word, address, lock_kind FROM futex_use WHERE kind = 'lock'
	UNION ALL
	SELECT process_id, word, address, lock_kind FROM futex_word WHERE kind = 'lock'
) w LEFT JOIN shared_word s ON s.process_id = w.process_id AND s.address = w.word
UNION ALL
SELECT DISTINCT t.process_id, w.address, 'file', w.address
FROM wait_total w JOIN thread t ON t.id = w.thread_id
WHERE w.kind = 'lock' AND w.address IS NOT NULL AND w.syscall IN ('flock', 'fcntl');

DROP TABLE moved_sum;
DROP TABLE moved_total;
DROP TABLE mixed_total;
DROP TABLE other_use;
DROP TABLE futex_word;
DROP TABLE futex_use;
