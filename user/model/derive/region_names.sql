-- A region is called after its place in the source. GCC's number for it serves where that is unknown.
CREATE TEMP TABLE region_site (stack_id INTEGER PRIMARY KEY, name TEXT);

INSERT INTO region_site
SELECT s.id, CASE WHEN f.line IS NULL OR f.file IS NULL THEN f.function ELSE format('%s (%s:%d)',
	CASE
		WHEN f.function GLOB '.omp_outlined*' THEN 'nested region'
		WHEN f.function GLOB '*.omp_outlined*'
			THEN substr(f.function, 1, instr(f.function, '.omp_outlined') - 1)
		ELSE substr(f.function, 1, instr(f.function || '._omp_fn.', '._omp_fn.') - 1)
	END, substr(f.file, length(rtrim(f.file, replace(f.file, '/', ''))) + 1), f.line) END
FROM stack s JOIN frame f ON f.id = s.leaf_id
WHERE s.id IN (SELECT site_stack_id FROM parallel_region UNION SELECT site_stack_id FROM unlisted_region);

UPDATE parallel_region
SET name = coalesce((SELECT name FROM region_site WHERE stack_id = site_stack_id), '[unknown]')
WHERE name IS NULL;

UPDATE unlisted_region
SET name = coalesce((SELECT name FROM region_site WHERE stack_id = site_stack_id), '[unknown]');

DROP TABLE region_site;
