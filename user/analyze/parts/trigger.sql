-- needs: run stalls deadlocks
-- Why a flight recorder saved this session, in words. Empty for any other input.
CREATE TEMP TABLE fired AS
SELECT condition, substr(condition, 1, instr(condition || ':', ':') - 1) AS kind, thread_id, start_ns, end_ns, goes_on
FROM (
	SELECT max(value) FILTER (WHERE key = 'trigger') AS condition,
		max(value) FILTER (WHERE key = 'trigger_thread_id') AS thread_id,
		max(value) FILTER (WHERE key = 'trigger_start_ns') AS start_ns,
		max(value) FILTER (WHERE key = 'trigger_end_ns') AS end_ns,
		max(value) FILTER (WHERE key = 'trigger_goes_on') AS goes_on
	FROM session
) WHERE condition IS NOT NULL;

CREATE TEMP VIEW fired_stall AS
SELECT s.state, s.doing FROM fired f JOIN stall_row s ON f.kind = 'stall' AND s.thread_id = f.thread_id
	AND s.start_ns < f.end_ns AND s.end_ns > f.start_ns
ORDER BY length_ns DESC LIMIT 1;

-- The stall's state, or else the one that took most of that time, and its main stack.
CREATE TEMP TABLE fired_in AS
WITH pieces AS (
	SELECT 'running' AS state, s.stack_id, NULL AS address, s.weight AS ns
	FROM fired f CROSS JOIN sample s ON s.thread_id = f.thread_id AND s.time_ns BETWEEN f.start_ns AND f.end_ns
	WHERE s.event = 'cpu-clock'
	UNION ALL
	SELECT iif(queued, 'runnable', o.kind), iif(queued, NULL, o.stack_id), iif(queued, NULL, o.address),
		iif(queued, min(o.end_ns, f.end_ns) - max(o.woken_ns, f.start_ns), min(o.woken_ns, f.end_ns) - max(o.start_ns, f.start_ns))
	FROM fired f CROSS JOIN off_cpu o ON o.thread_id = f.thread_id AND o.start_ns < f.end_ns AND o.end_ns > f.start_ns
	CROSS JOIN (SELECT 0 AS queued UNION ALL SELECT 1)
)
SELECT state, stack_id, address, place FROM (
	SELECT state, stack_id, address, place, sum(ns) AS ns, max(ns) FROM pieces LEFT JOIN site USING (stack_id)
	WHERE ns > 0 GROUP BY state, function
) ORDER BY state IS (SELECT state FROM fired_stall) DESC, sum(ns) OVER (PARTITION BY state) DESC, ns DESC LIMIT 1;

CREATE TEMP VIEW fired_cause AS
SELECT CASE WHEN c.links THEN coalesce(c.cause_name, 'thread') || ' (' || c.cause_tid || ') was ' ||
		iif(c.cause_is_idle, 'idle, ', '') || coalesce(phrase, c.cause_state) || coalesce(' in ' || p.place, '') ||
		iif(c.ended_by = 'outsider', coalesce(', until woken by ' || c.outsider_name, ''), '')
	WHEN c.ended_by = 'outsider' THEN 'it waited for ' || c.outsider_name || coalesce(' (' || c.outsider_pid || ')', '')
	END AS text, sum(c.total_ns) AS ns
FROM fired f, fired_in i CROSS JOIN cause c ON c.thread_id = f.thread_id AND c.state = i.state AND c.stack_id IS i.stack_id
	AND c.time_ns < f.end_ns AND c.end_ns > f.start_ns
LEFT JOIN site p ON p.stack_id = c.cause_stack_id LEFT JOIN state_phrase e ON e.state = c.cause_state
GROUP BY c.cause_id, c.cause_state, p.function
UNION ALL
-- A stay in the run queue is counted in the interval in which it ends.
SELECT iif(by_name IS NULL, 'the CPU quota of ' || coalesce(by_cgroup, 'its cgroup') || ' stopped it',
		by_name || coalesce(' (' || by_pid || ')', '') || ' had the CPU'), sum(measured_ns + sampled_ns)
FROM fired f, fired_in i CROSS JOIN preemption p ON p.thread_id = f.thread_id AND p.time_ns <= f.end_ns
	AND p.time_ns >= (SELECT max(start_ns) FROM thread_time WHERE thread_id = f.thread_id AND start_ns <= f.start_ns)
WHERE i.state = 'runnable' GROUP BY by_pid, by_name, by_cgroup;

CREATE TEMP TABLE trigger_row AS
WITH told AS (
	SELECT f.*, coalesce(label, 'a thread') AS who,
		iif(goes_on, 'at least ', '') || duration_text(f.end_ns - f.start_ns) AS length,
		-- The stall's own place goes by all of its samples together.
		coalesce((SELECT doing FROM fired_stall WHERE state = 'running'),
			coalesce('waiting for ' || short_name(l.name), phrase, i.state) || coalesce(' in ' || i.place, '')) AS doing,
		coalesce(', while ' || (SELECT text FROM fired_cause ORDER BY ns DESC), '') AS cause
	FROM fired f LEFT JOIN thread_label USING (thread_id) LEFT JOIN thread t ON t.id = f.thread_id
	LEFT JOIN fired_in i LEFT JOIN state_phrase USING (state)
	LEFT JOIN lock l ON l.process_id = t.process_id AND l.address = i.address
)
SELECT condition, thread_id, start_ns, end_ns,
	'Saved on ' || condition || ', at ' || strftime('%Y-%m-%d %H:%M:%f', start_ns / 1e9, 'unixepoch', 'localtime') || ': ' ||
	CASE kind
	WHEN 'signal' THEN 'unspool got SIGUSR1'
	WHEN 'deadlock' THEN coalesce((
		SELECT group_concat(thread || ' (' || tid || ') waits for ' || waits_for || coalesce(', held by ' || owner, ''), '; ')
		FROM (SELECT * FROM deadlock_row WHERE cycle = (SELECT cycle FROM deadlock d WHERE d.thread_id = told.thread_id) LIMIT 4)),
		who || ' was in a cycle of waits that looked like a deadlock, but none is left')
	WHEN 'stall' THEN who || ' stalled for ' || length || coalesce(', ' || doing, '') || cause
	WHEN 'range' THEN 'the range ' || coalesce((
		SELECT name FROM mark m WHERE m.start_ns = told.start_ns AND m.end_ns = told.end_ns) || ' ', '') ||
		'of ' || who || ' took ' || length || coalesce(', most of it ' || doing, '') || cause
	ELSE who || ' spent ' || length || ' ' || coalesce(doing, 'waiting') || cause
	END || '.' AS text
FROM told;
