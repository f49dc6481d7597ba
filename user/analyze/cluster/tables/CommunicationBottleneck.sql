SELECT format('%d.%03d', start_ns / 1000, start_ns % 1000) AS "startTime(us)",
	format('%d.%03d', end_ns / 1000, end_ns % 1000) AS "endTime(us)", duration_ns / 1e3 AS "duration(us)",
	name AS communicationOp, late_rank AS slowRankId, early_rank AS fastRankId, reason
FROM arrival;
