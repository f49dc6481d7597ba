-- title: Pauses of the runtime
-- group: schedule
-- needs: run sites
-- advice: Allocate less, give the heap more room, or choose a collector with short pauses. For other
--   pauses, find what asks for them, such as a thread dump or a reading of memory statistics.
-- param: min_pct = 10  Share of a process's life for which its runtime had stopped it
-- param: min_ms = 20  The same, in milliseconds
-- One thread stops the others and starts them again, so its time in between is the pause.
CREATE TEMP TABLE paused AS
SELECT t.process_id, p.call AS name, s.stack_id, sum(s.total_ns) AS total_ns
FROM (
	SELECT stack_id, min(precedence), call FROM stack_trait
	WHERE EXISTS (SELECT 1 FROM frame_trait WHERE trait = 'pause') AND trait = 'pause' GROUP BY stack_id
) p JOIN spent s USING (stack_id) JOIN thread t ON t.id = s.thread_id GROUP BY 1, 3;

CREATE TEMP TABLE pause AS
SELECT process_id, name, sum(total_ns) AS total_ns, stack_id, max(total_ns) FROM paused GROUP BY 1, 2;

CREATE TEMP TABLE stopped AS
SELECT process_id, sum(total_ns) AS total_ns, name, max(total_ns), (
		SELECT max(end_ns) - min(start_ns) FROM thread WHERE process_id = pause.process_id
	) AS life_ns
FROM pause GROUP BY process_id HAVING sum(total_ns) >= max(:min_pct / 100.0 * life_ns, :min_ms * 1e6);

SELECT process_id AS key, max(total_ns, (
		SELECT total(s.total_ns) FROM spent s JOIN thread t ON t.id = s.thread_id
		WHERE t.process_id = p.id AND state = 'stopped'
	)) AS cost_ns,
	format('%s (%d) was paused by its runtime for about %s, %s of its time, mostly for %s.', p.name, p.pid,
		duration_text(total_ns), percent_text(share_pct), s.name) AS summary,
	share_pct, 'its time' AS share_of
FROM (SELECT *, min(100, 100.0 * total_ns / life_ns) AS share_pct FROM stopped) s JOIN process p ON p.id = s.process_id;

SELECT process_id AS key, format('Paused for %s: %s', pause.name, duration_text(pause.total_ns)) AS evidence,
	pause.total_ns AS cost_ns, stack_id
FROM pause JOIN stopped USING (process_id) ORDER BY cost_ns DESC;
