-- A region is called after its place in the source. GCC's number for it serves where that is unknown.
CREATE TEMP TABLE region_site (stack_id INTEGER PRIMARY KEY, name TEXT);

INSERT INTO region_site
SELECT s.stack_id, CASE
		WHEN f.source = '' THEN f.function
		WHEN f.function GLOB '.omp_outlined*' THEN 'nested region'
		WHEN f.function GLOB '*.omp_outlined*'
			THEN substr(f.function, 1, instr(f.function, '.omp_outlined') - 1)
		ELSE substr(f.function, 1, instr(f.function || '._omp_fn.', '._omp_fn.') - 1)
	END || f.source
FROM stack_site s JOIN frame f ON f.id = s.top_id
WHERE s.stack_id IN (SELECT site_stack_id FROM parallel_region UNION SELECT site_stack_id FROM unlisted_region);

UPDATE parallel_region
SET name = coalesce((SELECT name FROM region_site WHERE stack_id = site_stack_id), '[unknown]')
WHERE name IS NULL;

UPDATE unlisted_region
SET name = coalesce((SELECT name FROM region_site WHERE stack_id = site_stack_id), '[unknown]');

DROP TABLE region_site;
