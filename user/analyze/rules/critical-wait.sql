-- title: Waiting on the critical path
-- group: schedule
-- needs: path file_waits state_phrases
-- advice: No thread that the run's end depends on works meanwhile. Shorten this wait, start it
--   earlier, or overlap it with work.
-- param: min_pct = 20  One place's share of the critical path
-- param: min_ms = 10  The same, in milliseconds
-- A server that outlives the recording waits for its clients, which holds up nothing. Waits for
-- files are left to the rule slow-io.
SELECT path_ns AS cost_ns,
	format('%s of the run (%s%s) is spent %s%s. See --view critical-path.', percent_text(share_pct),
		iif(estimated, '~', ''), duration_text(path_ns), phrase, ' in ' || place) AS summary,
	'Waited ' || duration_text(path_ns) AS evidence, stack_id
FROM path_place JOIN state_phrase USING (state)
WHERE state NOT IN ('running', 'runnable', 'lock') AND share_pct >= :min_pct AND path_ns >= :min_ms * 1e6
	AND NOT EXISTS (SELECT 1 FROM file_wait w WHERE w.stack_id = path_place.stack_id)
	AND NOT EXISTS (SELECT 1 FROM deadlock) AND (
		SELECT t.exited FROM main.path_step s JOIN main.thread t ON t.id = s.thread_id
		ORDER BY s.rowid LIMIT 1)
ORDER BY path_ns DESC LIMIT 1;
