SELECT key, value FROM session WHERE key != 'built_from'
UNION ALL SELECT 'elapsed_ns', span_ns FROM run
UNION ALL SELECT 'processes', processes FROM run
UNION ALL SELECT 'threads', threads FROM run
UNION ALL SELECT 'running_ns', running_ns FROM run
UNION ALL SELECT 'runnable_ns', runnable_ns FROM run
UNION ALL SELECT 'waiting_ns', waiting_ns FROM run
