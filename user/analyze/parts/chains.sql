-- needs: busy state_phrases
-- Blocked time by kind and place, and for each the ends of its chains, in words.

-- The waits for one lock are one group, wherever they are made.
CREATE TEMP TABLE chain AS
WITH summed AS MATERIALIZED (
	SELECT thread_id, state, stack_id, address, links, next_name, next_state, next_stack_id, waker_stack_id,
		cause_id, cause_tid, cause_name, cause_state, cause_stack_id, cause_is_idle, ended_by, outsider_pid,
		outsider_name, sum(total_ns) AS total_ns, sum(total_ns * estimated) AS estimated_ns
	FROM cause WHERE thread_id NOT IN kernel_thread
	GROUP BY thread_id, state, stack_id, address, links, next_name, next_state, next_stack_id,
		waker_stack_id, cause_id, cause_state, cause_stack_id, ended_by, outsider_pid, outsider_name
)
SELECT c.*, l.name AS lock, dense_rank() OVER (ORDER BY c.state, coalesce(l.name, p.place)) AS wait_id
FROM summed c JOIN thread t ON t.id = c.thread_id LEFT JOIN site p USING (stack_id)
LEFT JOIN lock l ON l.process_id = t.process_id AND l.address = c.address;

CREATE INDEX temp.chain_by_wait ON chain (wait_id);

CREATE TEMP TABLE blocked_thread AS
SELECT wait_id, thread_id, sum(total_ns) AS total_ns FROM chain GROUP BY 1, 2;

-- `share_pct` is of the busy time of the threads that wait there. Waits for the end of a thread or a
-- child come last, as they are no news.
CREATE TEMP TABLE blocked_place AS
WITH by_stack AS MATERIALIZED (
	SELECT wait_id, state, lock, stack_id, sum(total_ns) AS total_ns, sum(estimated_ns * (links = 0)) AS estimated_ns,
		sum(total_ns * (links > 0)) AS linked_ns, sum(total_ns * (cause_id IS NULL)) AS unknown_ns
	FROM chain GROUP BY wait_id, stack_id
),
by_place AS MATERIALIZED (
	SELECT wait_id, state, lock, stack_id, max(total_ns), sum(total_ns) AS total_ns,
		sum(estimated_ns) > sum(total_ns) / 100 AS estimated, sum(linked_ns) AS linked_ns, sum(unknown_ns) AS unknown_ns
	FROM by_stack GROUP BY wait_id
),
waiters AS MATERIALIZED (
	SELECT wait_id, count(*) AS threads, sum(busy_ns) AS busy_ns, max(w.total_ns), t.name, t.tid
	FROM blocked_thread w JOIN thread_busy USING (thread_id) JOIN thread t ON t.id = thread_id GROUP BY wait_id
)
SELECT row_number() OVER (ORDER BY state IN ('join', 'child'), total_ns DESC) AS ordinal, wait_id, state, lock,
	place, stack_id, total_ns, estimated, linked_ns, unknown_ns, threads,
	min(100, 100.0 * total_ns / busy_ns) AS share_pct,
	iif(threads = 1, coalesce(name, 'thread') || ' (' || tid || ')',
		plural(threads, 'thread') || coalesce(' of ' || name, '')) AS who,
	coalesce('waiting for ' || iif(lock GLOB '* [ia][nt] *', 'the ', '') || short_name(lock),
		coalesce(phrase, 'waiting') || coalesce(' in ' || place, '')) AS doing
FROM by_place JOIN waiters USING (wait_id) LEFT JOIN site USING (stack_id) LEFT JOIN state_phrase USING (state);

-- Running is grouped by function, and the functions that have under a tenth of it are one row.
CREATE TEMP TABLE chain_end AS
WITH named AS MATERIALIZED (
	SELECT c.*, CASE c.cause_state WHEN 'running' THEN p.function WHEN 'runnable' THEN NULL ELSE p.place END AS spot
	FROM chain c JOIN blocked_place USING (wait_id) LEFT JOIN site p ON p.stack_id = c.cause_stack_id
	WHERE ordinal <= 100
),
spotted AS MATERIALIZED (
	SELECT *, cause_state = 'running' AND 10 * sum(total_ns) OVER (PARTITION BY wait_id, cause_state, spot)
		< sum(total_ns) OVER (PARTITION BY wait_id, cause_state) AS is_scattered
	FROM named
),
keyed AS MATERIALIZED (
	SELECT *, dense_rank() OVER (ORDER BY wait_id, links > 0, cause_state, iif(is_scattered, NULL, spot),
		cause_name, iif(links > 0 AND NOT cause_is_idle, NULL, outsider_name)) AS end_id
	FROM spotted
),
counted AS MATERIALIZED (
	SELECT end_id, sum(total_ns) AS total_ns, sum(estimated_ns) > sum(total_ns) / 100 AS estimated,
		count(DISTINCT cause_id) AS threads, count(DISTINCT outsider_pid) AS outsiders
	FROM keyed GROUP BY end_id
),
typical AS MATERIALIZED (
	SELECT *, max(path_ns) FROM (
		SELECT *, sum(total_ns) AS path_ns FROM keyed GROUP BY end_id, cause_stack_id, links, next_stack_id, ended_by
	) GROUP BY end_id
)
SELECT b.ordinal, row_number() OVER (PARTITION BY b.ordinal ORDER BY c.total_ns DESC) AS position,
	c.total_ns, 100.0 * c.total_ns / b.total_ns AS share_pct, c.estimated, links, cause_state, cause_is_idle,
	iif(is_scattered, NULL, cause_stack_id) AS cause_stack_id, waker_stack_id,
	iif(c.threads = 1, coalesce(cause_name, 'thread') || ' (' || cause_tid || ')',
		iif(b.who GLOB '* of *' AND substr(b.who, -length(cause_name)) = cause_name, 'another', 'a') || ' thread' ||
		coalesce(' of ' || cause_name, '')) AS who,
	iif(cause_is_idle, 'idle, ', '') || coalesce(e.phrase, cause_state) || CASE
		WHEN is_scattered THEN ' in many functions' WHEN cause_state = 'runnable' THEN ''
		ELSE coalesce(' in ' || p.place, '') END AS doing,
	CASE ended_by
		WHEN 'outsider' THEN coalesce(outsider_name, 'a process that was not traced') ||
			iif(outsiders = 1, ' (' || outsider_pid || ')', '')
		WHEN 'interrupt' THEN 'a device'
		WHEN 'timer' THEN iif(cause_state = 'sleep', NULL, 'a timeout') END AS ended_by,
	iif(links > 1, coalesce(next_name, 'a thread') || ', ' || coalesce(n.phrase, next_state) ||
		coalesce(' in ' || (SELECT place FROM site WHERE stack_id = next_stack_id), '') ||
		iif(links > 2, ', and others', ''), NULL) AS through
FROM typical t JOIN counted c USING (end_id) JOIN blocked_place b USING (wait_id)
LEFT JOIN site p ON p.stack_id = cause_stack_id LEFT JOIN state_phrase e ON e.state = cause_state
LEFT JOIN state_phrase n ON n.state = next_state;

-- What follows "because" in a sentence.
CREATE TEMP VIEW chain_reason AS
SELECT *, CASE
	WHEN cause_state IS NULL THEN 'unknown: no waker was seen'
	WHEN links = 0 THEN coalesce('ended by ' || ended_by, 'it waited for no thread')
	ELSE who || ' was ' || doing || coalesce(', until woken by ' || iif(ended_by = 'a timeout', NULL, ended_by), '')
	END AS reason
FROM chain_end;
