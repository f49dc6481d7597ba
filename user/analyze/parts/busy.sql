-- needs: sites
-- Each thread's time apart from idling.
CREATE TEMP TABLE thread_busy (thread_id INTEGER PRIMARY KEY, busy_ns, blocked_ns, idle_ns);

INSERT INTO thread_busy
SELECT thread_id, sum(total_ns * (NOT is_idle)),
	sum(total_ns * (NOT is_idle AND state NOT IN ('running', 'runnable'))), sum(total_ns * is_idle)
FROM spent GROUP BY thread_id;

-- A wait for the end of others only mirrors their work.
CREATE TEMP VIEW all_busy AS
SELECT max(1, total(total_ns)) AS busy_ns FROM spent WHERE NOT is_idle AND state NOT IN ('join', 'child');
