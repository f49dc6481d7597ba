-- The label and the value of each fact under the page's title.
WITH wanted (key, label) AS (VALUES
	('narrowed', 'Narrowed to'), ('hostname', 'Host'), ('kernel', 'Kernel'), ('config', 'Config'),
	('unspool_version', 'unspool'))
SELECT 'Recorded', datetime(value / 1000000000, 'unixepoch') || ' UTC' FROM main.session
WHERE key = 'start_ns' AND value > 1e18
UNION ALL
SELECT label, value FROM wanted CROSS JOIN session USING (key) WHERE value != ''
