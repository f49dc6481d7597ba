// Recursion, and work on maps and strings.
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function churn() {
  const lists = new Map();
  for (let i = 0; i < 200000; i++) lists.set("key" + i, [i]);
  return JSON.stringify([...lists.keys()].sort()).replace(/key1/g, "x").length;
}

for (let round = 0; round < 3; round++) {
  fibonacci(32);
  churn();
}
