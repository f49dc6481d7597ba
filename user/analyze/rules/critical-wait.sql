-- title: Waiting on the critical path
-- group: schedule
-- needs: run path holdups
-- advice: No thread that the run's end depends on works meanwhile. Shorten this wait, start it
--   earlier, or overlap it with work.
-- param: min_pct = 20  One place's share of the critical path
-- param: min_ms = 10  The same, in milliseconds
-- Waits for files are left to the rule slow-io, and what locks, late ranks and other hold-ups come
-- down to is named in their findings.
CREATE TEMP TABLE named AS
SELECT cause_stack_id AS stack_id, sum(c.total_ns) AS total_ns FROM chain c, run
WHERE state IN ('lock', 'rank') OR wait_id IN (SELECT wait_id FROM holdup WHERE share_pct >= 20 AND total_ns >= max(elapsed_ns / 10, 50e6))
GROUP BY 1;

SELECT path_ns AS cost_ns,
	format('%s of the run (%s%s) is spent %s%s%s. See --view critical-path.', percent_text(share_pct),
		iif(estimated, '~', ''), duration_text(path_ns), phrase, ' in ' || place, (
			SELECT ' for ' || outsider_name FROM chain c WHERE c.stack_id = p.stack_id AND links = 0
			GROUP BY outsider_name ORDER BY sum(total_ns) DESC)) AS summary,
	share_pct, 'the run' AS share_of, 'Waited ' || duration_text(path_ns) AS evidence, stack_id
FROM path_place p JOIN state_phrase USING (state)
WHERE state NOT IN ('running', 'runnable', 'lock') AND NOT is_idle
	AND share_pct >= :min_pct AND path_ns >= :min_ms * 1e6
	AND coalesce(stack_id, 0) NOT IN (SELECT stack_id FROM communication_stack)
	AND NOT EXISTS (SELECT 1 FROM file_wait w WHERE w.stack_id = p.stack_id)
	AND NOT EXISTS (SELECT 1 FROM named n WHERE n.stack_id = p.stack_id AND 2 * n.total_ns > p.heaviest_ns)
	AND NOT EXISTS (SELECT 1 FROM deadlock) AND (
		SELECT t.exited FROM main.path_step s JOIN main.thread t ON t.id = s.thread_id
		ORDER BY s.rowid LIMIT 1)
ORDER BY path_ns DESC LIMIT 1;
