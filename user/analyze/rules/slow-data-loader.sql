-- title: Slow data loader
-- group: schedule
-- share: run
-- needs: run
-- advice: Load in the background: raise the DataLoader's num_workers, and set pin_memory=True and
--   persistent_workers=True. If it has workers already, keep the data on a faster disk, or decode
--   and augment it ahead of time.
-- param: min_pct = 10  Share of the trace spent waiting for batches
CREATE TEMP TABLE loading AS
SELECT count(*) AS batches, sum(duration_ns) AS total_ns, max(duration_ns) AS max_ns,
	100.0 * (SELECT sum(end_ns - start_ns) FROM trace_cover WHERE class = 'loader')
		/ (SELECT traced_ns FROM run) AS share_pct
FROM trace_range WHERE role = 'loader' HAVING share_pct >= :min_pct;

SELECT total_ns AS cost_ns,
	format('The program waited %s for its DataLoader, %s of the trace.', duration_text(total_ns),
		percent_text(share_pct)) AS summary
FROM loading;

SELECT format('%s took %s on average and at most %s', plural(batches, 'call'),
		duration_text(total_ns / batches), duration_text(max_ns)) AS evidence,
	total_ns AS cost_ns, s.function, s.file, s.line
FROM loading LEFT JOIN (
	SELECT * FROM trace_site WHERE name = 'enumerate(DataLoader)' LIMIT 1
) s;

SELECT 'The loader has no workers, so each batch is made while the device waits' AS evidence
FROM loading WHERE EXISTS (SELECT 1 FROM mark WHERE name GLOB 'enumerate(DataLoader)#_SingleProcess*');
