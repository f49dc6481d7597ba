-- title: SyncBatchNorm
-- group: schedule
-- share: run
-- needs: run
-- advice: Each call is slow to dispatch, and makes the ranks meet. If each rank's batch is large
--   enough on its own, drop torch.nn.SyncBatchNorm.convert_sync_batchnorm(model).
-- param: min_count = 20  Calls of SyncBatchNorm
CREATE TEMP TABLE normalisation AS
SELECT count(*) AS calls, sum(duration_ns) AS total_ns FROM trace_range
WHERE name LIKE 'SyncBatchNorm' HAVING calls >= max(1, :min_count);

SELECT total_ns AS cost_ns,
	format('%s of SyncBatchNorm took the host %s.', plural(calls, 'call'), duration_text(total_ns))
		AS summary
FROM normalisation;

SELECT format('%s took %s on average', plural(calls, 'call'), duration_text(total_ns / calls)) AS evidence,
	total_ns AS cost_ns, s.function, s.file, s.line
FROM normalisation LEFT JOIN (SELECT * FROM trace_site WHERE name LIKE 'SyncBatchNorm' LIMIT 1) s;
