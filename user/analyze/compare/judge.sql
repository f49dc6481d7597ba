-- Pairs the rows of `measure` by name, and tells changes from noise. A measure's `variance` is that
-- of its total, `queued` says that it grows when threads wait for a CPU, and `sampled_ns` is how
-- much of a function's time its samples vouch for. Of a trace's range, `peers_ns` is the part in
-- which a collective ran, and `on_host` says that the host's speed bears on it.
CREATE TEMP TABLE paired AS
SELECT section, name, max(shown) AS shown, max(queued) AS queued, total(variance) AS variance,
	CAST(total(total_ns) FILTER (WHERE NOT is_new) AS INTEGER) AS base_ns,
	CAST(total(total_ns) FILTER (WHERE is_new) AS INTEGER) AS new_ns,
	CAST(total(count) FILTER (WHERE NOT is_new) AS INTEGER) AS base_count,
	CAST(total(count) FILTER (WHERE is_new) AS INTEGER) AS new_count,
	total(sampled_ns) FILTER (WHERE NOT is_new) AS base_sampled_ns,
	total(sampled_ns) FILTER (WHERE is_new) AS new_sampled_ns,
	total(iif(is_new, peers_ns, -peers_ns)) AS peers_change_ns, max(on_host) AS on_host,
	min(rowid) AS position
FROM measure WHERE section NOT IN ('memory', 'peers') GROUP BY section, name;

CREATE TEMP TABLE whole AS
SELECT total(max(base_ns, new_ns)) FILTER (WHERE name = 'elapsed') AS elapsed_ns,
	total(base_ns) FILTER (WHERE name = 'running') AS base_running_ns,
	total(new_ns - base_ns) FILTER (WHERE name = 'elapsed') AS elapsed_change_ns,
	total(new_ns - base_ns) FILTER (WHERE name = 'running') AS running_change_ns,
	-- Other programs decide how long ours waits for a CPU, and where.
	total(abs(new_ns - base_ns) + min(base_ns, new_ns) / 4)
		FILTER (WHERE name = 'runnable') AS queue_noise_ns,
	-- The other ranks decide how long ours is in collectives, and the host how long its device idles.
	(SELECT 3 * sqrt(total(variance)) FROM measure WHERE section = 'peers') AS peers_noise_ns,
	total(peers_change_ns) FILTER (WHERE name = 'elapsed') AS all_peers_change_ns,
	total(base_ns) FILTER (WHERE name = 'device idle') AS base_idle_ns,
	-- Starting a process varies by some milliseconds.
	5e6 * count(*) FILTER (WHERE name = 'running') AS least_ns
FROM paired WHERE section = 'overall';

-- The CPUs may have been faster for one run, by up to noise_pct. `drift_ns` is how much of a change
-- that could explain. For a function, the other functions tell how much faster they really were,
-- and their own miscount adds to its `error_ns`, a standard deviation.
-- A hypervisor may also have stopped the CPU under a function, which then gets no samples.
-- `stall_ns` is how much of its change that could explain.
CREATE TEMP TABLE drifted AS
WITH common AS (
	SELECT total(base_ns) AS base_ns, total(new_ns) AS new_ns, total(variance) AS variance
	FROM paired WHERE section = 'functions' AND base_ns AND new_ns
), beside_others AS (
	SELECT p.*, sign(p.new_ns - p.base_ns) AS direction,
		section = 'functions' AND c.base_ns - p.base_ns >= max(p.base_ns / 4, 50e6) AS has_others,
		(c.new_ns - p.new_ns) / (c.base_ns - p.base_ns) - 1 AS others_growth,
		sqrt(max(0, c.variance - p.variance)) / (c.base_ns - p.base_ns) AS others_error
	FROM paired p, common c
)
SELECT beside_others.*, CASE
	WHEN has_others THEN base_ns * max(0, min(noise_pct / 100, direction * others_growth))
	WHEN section = 'functions' OR name = 'running' OR queued THEN
		noise_pct / 100 * min(base_ns, base_running_ns + base_idle_ns)
	WHEN on_host THEN noise_pct / 100 * min(base_ns, base_idle_ns)
	ELSE 0 END AS drift_ns,
	-- The CPU time is exact. Once that has grown beyond doubt, the samples need only say where.
	section = 'functions' AND running_change_ns > max(noise_pct, 5) / 100.0 * base_running_ns + least_ns
		AND 2 * (new_ns - base_ns) > running_change_ns AS explains_growth,
	min(peers_noise_ns, max(0, direction * peers_change_ns)) AS peers_ns,
	sqrt(variance + iif(has_others, pow(base_ns * others_error, 2), 0)) AS error_ns,
	iif(base_sampled_ns OR new_sampled_ns, max(0, min(noise_pct / 100 * base_running_ns,
		direction * (new_ns - new_sampled_ns - (base_ns - base_sampled_ns)))), 0) AS stall_ns
FROM beside_others, whole, setting;

CREATE TEMP TABLE judged AS
WITH noisy AS (
	SELECT drifted.*, new_ns - base_ns AS change_ns,
		100.0 * (new_ns - base_ns) / nullif(base_ns, 0) AS change_pct,
		CAST(max(iif(explains_growth, 2 * sqrt(variance), 3 * error_ns) + drift_ns,
			min(noise_pct, 5) / 100.0 * base_ns, elapsed_ns / 100, least_ns)
			+ iif(queued, queue_noise_ns, stall_ns) + peers_ns AS INTEGER) AS noise_ns,
		error_ns + peers_ns + iif(queued, queue_noise_ns, stall_ns) AS doubt_ns,
		-- Time that only moved, as when a function is renamed or inlined, is no regression.
		CASE
		WHEN section = 'overall' THEN name IN ('elapsed', 'running')
		WHEN section = 'functions' THEN 2 * running_change_ns >= new_ns - base_ns
		WHEN section IN ('waits', 'locks', 'syscalls') THEN 0
		ELSE 2 * (elapsed_change_ns - max(-peers_noise_ns, min(peers_noise_ns, all_peers_change_ns))
			- iif(on_host, noise_pct / 100 * base_idle_ns, 0)) >= new_ns - base_ns
		END AS counts
	FROM drifted, whole, setting
)
SELECT section, name, base_ns, new_ns, change_ns, change_pct, base_count, new_count, noise_ns,
	abs(change_ns) > noise_ns AS significant,
	coalesce(counts AND change_ns > noise_ns
		AND change_ns - doubt_ns > fail_above_pct / 100 * base_ns, 0) AS regression,
	position
FROM noisy, setting WHERE shown;

CREATE TEMP VIEW worded AS
SELECT *, CASE WHEN regression THEN 'regression' WHEN NOT significant THEN 'noise'
	WHEN change_ns > 0 THEN 'longer' ELSE 'shorter' END AS verdict,
	iif(significant, iif(change_ns > 0, 'worse', 'better'), 'muted') AS tone
FROM judged;

CREATE TEMP TABLE overall AS SELECT * FROM worded WHERE section = 'overall' ORDER BY position;

CREATE TEMP TABLE change AS
SELECT worded.* FROM worded, setting
WHERE section != 'overall' AND (significant OR NOT only_significant)
ORDER BY abs(change_ns) DESC, position;

CREATE TEMP TABLE memory_change AS
SELECT name, base_bytes, new_bytes, new_bytes - base_bytes AS change_bytes,
	100.0 * (new_bytes - base_bytes) / nullif(base_bytes, 0) AS change_pct
FROM (
	SELECT name, CAST(total(bytes) FILTER (WHERE NOT is_new) AS INTEGER) AS base_bytes,
		CAST(total(bytes) FILTER (WHERE is_new) AS INTEGER) AS new_bytes
	FROM measure WHERE section = 'memory' GROUP BY name
) ORDER BY abs(change_bytes) DESC;
