-- title: Blocked in the middle of work
-- group: schedule
-- needs: run holdups
-- advice: Shorten what the end of the chain does while others wait for it, or let them get on with
--   other work meanwhile.
-- param: min_pct = 20  Time blocked at one place, as a share of those threads' busy time
-- param: min_run_pct = 10  The same, as a share of the run
-- param: min_ms = 50  The same, in milliseconds
-- On a busy machine most chains end in a run queue, which must not hide what else they do.
CREATE TEMP TABLE held AS
SELECT h.*, max(10, 100 - (
		SELECT total(share_pct) FROM chain_end e WHERE e.ordinal = h.ordinal AND cause_state = 'runnable'
	)) AS unqueued_pct
FROM holdup h, run
WHERE share_pct >= :min_pct AND total_ns >= max(:min_run_pct / 100.0 * elapsed_ns, :min_ms * 1e6)
ORDER BY total_ns DESC LIMIT 3;

-- A wait that another finding ends at is named there.
DELETE FROM held WHERE linked_ns = 0 AND stack_id IN (
	SELECT cause_stack_id FROM held h JOIN chain_end e USING (ordinal)
	WHERE links > 0 AND position <= 3 AND e.share_pct >= 15 AND 2 * h.total_ns >= held.total_ns);

SELECT ordinal AS key, total_ns AS cost_ns,
	format('%s spent %s of %s busy time (%s%s) %s.', who, percent_text(share_pct), iif(threads = 1, 'its', 'their'),
		iif(estimated, '~', ''), duration_text(total_ns), doing) ||
	coalesce((
		SELECT ' Meanwhile ' || group_concat(reason || ' (' || percent_text(share_pct) || ')', '; ') || '.' FROM (
			SELECT * FROM chain_reason e WHERE e.ordinal = h.ordinal AND links > 0
				AND position <= 3 AND share_pct >= 0.15 * h.unqueued_pct ORDER BY position)
	), (
		SELECT iif(cause_state IS NULL, ' No waker was seen.', ' It was ended by ' || ended_by || '.')
		FROM chain_end e WHERE e.ordinal = h.ordinal AND position = 1 AND links = 0
	), '') || ' See --view causes.' AS summary,
	share_pct, 'their busy time' AS share_of,
	CASE WHEN 2 * linked_ns < total_ns THEN
		'Whoever these threads serve waits too. Shorten this wait, or take it out of the request''s path.'
	WHEN unqueued_pct < 50 THEN 'The end of the chain mostly had work, and no CPU. --view placement shows who had it.'
	END AS advice
FROM held h;

SELECT ordinal AS key, 'Waited ' || duration_text(total_ns) AS evidence, total_ns AS cost_ns, stack_id FROM held;

SELECT ordinal AS key, format('For %s, %s was %s', duration_text(e.total_ns), e.who, phrase) AS evidence,
	e.total_ns AS cost_ns, cause_stack_id AS stack_id
FROM held JOIN chain_end e USING (ordinal) JOIN state_phrase ON state_phrase.state = cause_state
WHERE links > 0 AND position <= 3 AND e.share_pct >= 10 ORDER BY position;

SELECT ordinal AS key, 'Woken' AS evidence, waker_stack_id AS stack_id
FROM held JOIN chain_end USING (ordinal) WHERE position = 1 AND waker_stack_id IS NOT NULL;
