SELECT rank AS rankId, '[' || frequencies || ']' AS aicoreFrequency FROM gathered
WHERE verdict = 'abnormal' ORDER BY rank;
