-- title: What changed
-- more: compare.html has them

CREATE TEMP VIEW detail AS
SELECT name, base_ns, new_ns, change_ns, change_pct, base_count, new_count, noise_ns, verdict,
	section AS section_key
FROM change;

-- section: conclusion
-- formats: text html
-- layout: lines
-- The comparison in a sentence or two. It names a function or range rather than the whole.
WITH described AS (
	SELECT *, format('%s took %s %s%s',
			iif(section != 'overall', short_name(name),
				iif(name = 'running', 'running on the CPUs', 'the run')),
			duration_text(abs(change_ns)), iif(change_ns > 0, 'more', 'less'),
			iif(change_pct IS NULL, '', format(' (%+.1f%%)', change_pct))) AS text,
		iif(section = 'overall', name = 'running', 2 + abs(change_ns)) AS priority
	FROM judged WHERE section != 'overall' OR name IN ('elapsed', 'running')
)
SELECT coalesce(
	(SELECT format('Regression above %g%%: %s.', fail_above_pct, text)
		FROM described, setting WHERE regression ORDER BY priority DESC),
	(SELECT format('The largest change: %s.', text)
		FROM described WHERE significant ORDER BY priority DESC),
	'No change beyond the noise.' || coalesce((
		SELECT format(' %s, but up to %s may be noise; to resolve less, run for longer, or lower'
			|| ' --timer-interval or --noise.', text, duration_text(noise_ns))
		FROM described, whole WHERE section = 'functions' AND change_pct >= 10
			AND change_ns >= base_running_ns / 25 ORDER BY priority DESC), ''))
	AS text, 'strong' AS tone
UNION ALL
SELECT format('Collectives took %s %s, but their time varies by up to %s with the other ranks. To'
		|| ' resolve less, profile more steps.', duration_text(abs(all_peers_change_ns)),
		iif(all_peers_change_ns > 0, 'more', 'less'), duration_text(peers_noise_ns)), 'warning'
FROM whole WHERE abs(all_peers_change_ns) BETWEEN elapsed_ns / 20 AND peers_noise_ns AND elapsed_ns
UNION ALL
SELECT format('The %s is incomplete (%s).', name, losses), 'warning' FROM side WHERE losses NOT NULL;

-- section: overall
-- formats: json
-- booleans: significant regression
SELECT section, name, base_ns, new_ns, base_count, new_count, noise_ns, significant, regression
FROM overall;

-- section: changes
-- formats: json
-- booleans: significant regression
SELECT section, name, base_ns, new_ns, base_count, new_count, noise_ns, significant, regression
FROM change;

-- section: overall Overall
-- formats: text
-- rows: 20
SELECT name, base_ns, new_ns, change_ns, change_pct, verdict FROM overall;

-- section: significant Changes beyond the noise
-- formats: text
-- rows: 15
SELECT section, short_name(name) AS name, base_ns, new_ns, change_ns, change_pct, verdict
FROM change WHERE significant;

-- section: memory Memory
-- formats: text
-- rows: 15
SELECT * FROM memory_change WHERE abs(coalesce(change_pct, 100)) >= 10;

-- section: changes Changes
-- formats: xlsx
SELECT section, name, base_ns, new_ns, change_ns, change_pct, base_count, new_count, noise_ns,
	verdict
FROM change;

-- section: overall Overall
-- formats: html xlsx
SELECT name, base_ns, new_ns, change_ns, change_pct, base_count, new_count, noise_ns,
	verdict, tone
FROM overall;

-- section: significant Changes beyond the noise
-- formats: html
SELECT section, name, base_ns, new_ns, change_ns, change_pct, base_count, new_count, noise_ns,
	verdict, tone
FROM change WHERE significant;

-- section: flame Differential flame graph
-- formats: html
-- layout: flame
-- note: The new run, coloured by its change from the baseline

-- section: memory Memory
-- formats: html json xlsx
SELECT * FROM memory_change;

-- section: functions Functions
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'functions';

-- section: waits Waits
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'waits';

-- section: locks Locks
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'locks';

-- section: syscalls Syscalls
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'syscalls';

-- section: calls Probed calls
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'calls';

-- section: marks Marks
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'marks';

-- section: operators Operators
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'operators';

-- section: modules Modules
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'modules';

-- section: kernels Kernels
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'kernels';

-- section: communication Communication
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'communication';

-- section: runtime Runtime calls
-- formats: html xlsx
SELECT * FROM detail WHERE section_key = 'runtime';
