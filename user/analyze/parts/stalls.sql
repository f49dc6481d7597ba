-- needs: run state_phrases
-- Each stall in words. `cause` is the end of the chain that explains most of a stall in a wait.
CREATE TEMP TABLE stall_row AS
WITH blamed AS MATERIALIZED (
	SELECT s.rowid AS id, c.rowid AS cause_row, sum(c.total_ns) AS total_ns
	FROM stall s JOIN cause c ON c.thread_id = s.thread_id AND c.state = s.state
		AND c.time_ns > s.start_ns - 1e9 AND c.time_ns < s.end_ns AND c.end_ns > s.start_ns AND c.stack_id IS s.stack_id
	GROUP BY s.rowid, c.cause_id, c.cause_state, c.cause_stack_id
),
main_cause AS (SELECT id, cause_row, max(total_ns) FROM blamed GROUP BY id)
SELECT s.thread_id, s.start_ns, s.end_ns, s.end_ns - s.start_ns AS length_ns, s.state, s.stack_id, s.usual_ns,
	strftime('%H:%M:%f', s.start_ns / 1e9, 'unixepoch', 'localtime') AS time_of_day,
	coalesce(iif(c.address, 'waiting for ' || short_name((
		SELECT l.name FROM lock l JOIN thread t USING (process_id) WHERE t.id = s.thread_id AND l.address = c.address)), NULL),
		own.phrase, s.state) || coalesce(' in ' || coalesce(s.place, p.place), '') AS doing,
	CASE WHEN c.links THEN coalesce(c.cause_name, 'thread') || ' (' || c.cause_tid || ') was ' ||
		coalesce(other.phrase, c.cause_state) || coalesce(' in ' || q.place, '')
		WHEN c.ended_by = 'outsider' THEN 'it was woken by ' || c.outsider_name || coalesce(' (' || c.outsider_pid || ')', '')
	END AS cause, iif(c.links, c.cause_stack_id, NULL) AS cause_stack_id,
	iif(c.links, c.cause_state || coalesce(q.place, ''), NULL) AS cause_key
FROM stall s LEFT JOIN main_cause m ON m.id = s.rowid LEFT JOIN cause c ON c.rowid = m.cause_row
LEFT JOIN site p ON p.stack_id = s.stack_id LEFT JOIN site q ON q.stack_id = c.cause_stack_id
LEFT JOIN state_phrase own ON own.state = s.state LEFT JOIN state_phrase other ON other.state = c.cause_state;
