-- The same as lead the summary, each with the advisor's advice if it has some.
SELECT text, (SELECT advice FROM advice WHERE rule = topic ORDER BY position)
FROM finding ORDER BY cost_ns DESC LIMIT 3
