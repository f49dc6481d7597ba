SELECT rank AS rankId, format('%d.%03d', start_ns / 1000, start_ns % 1000) AS "startTime(us)",
	format('%d.%03d', (start_ns + idle_ns) / 1000, (start_ns + idle_ns) % 1000) AS "endTime(us)",
	idle_ns / 1e3 AS "duration(us)", launches_ns / 1e3 AS "pytorchIdleTime(us)",
	calls_ns / 1e3 AS "cannIdleTime(us)", reason
FROM gathered ORDER BY rank, idle_ns DESC;
