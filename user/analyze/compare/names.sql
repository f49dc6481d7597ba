-- Names that differ only in their numbers are a family. If each run has a member that the other
-- lacks, the numbers are ids or counters, and the family is compared as one. Otherwise they tell
-- things apart, as in conv1 and conv2. Shapes are never ids, nor are a function's numbers.
CREATE TEMP TABLE named AS
SELECT id, section, is_new, stem || shape AS name, without_numbers(stem) || shape AS family FROM (
	SELECT rowid AS id, section, is_new, coalesce(shape, '') AS shape, without_addresses(name) AS stem
	FROM measure WHERE section NOT IN ('overall', 'functions', 'waits', 'syscalls', 'calls')
);

CREATE TEMP TABLE renumbered (section, family, PRIMARY KEY (section, family));

INSERT INTO renumbered
SELECT section, family FROM (
	SELECT section, family, min(is_new) AS only_new, NOT max(is_new) AS only_base
	FROM named GROUP BY section, family, name
) GROUP BY section, family HAVING max(only_new) AND max(only_base);

UPDATE measure SET name = iif(r.family IS NULL, n.name, n.family)
FROM named n LEFT JOIN renumbered r USING (section, family) WHERE n.id = measure.rowid;

-- Ranges that now have one name also vary about their common mean.
UPDATE measure SET variance = variance + count * pow(1.0 * total_ns / count - mean_ns, 2) FROM (
	SELECT section, name, is_new, total(total_ns) / total(count) AS mean_ns FROM measure
	WHERE rowid IN (SELECT id FROM named) GROUP BY 1, 2, 3 HAVING count(*) > 1
) m WHERE m.section = measure.section AND m.name = measure.name AND m.is_new = measure.is_new;

DROP TABLE renumbered;
DROP TABLE named;
