// Node's loop. With "faulty", a timer now and then waits for a child, or derives a key.
const childProcess = require("child_process");
const crypto = require("crypto");

const faulty = process.argv[2] === "faulty";
let ticks = 0;

function deriveKey() {
  const end = process.cpuUsage().user + 250000;
  while (process.cpuUsage().user < end) crypto.pbkdf2Sync("secret", "salt", 20000, 64, "sha512");
}

const timer = setInterval(() => {
  ticks++;
  if (faulty && ticks === 100) childProcess.execFileSync("sleep", ["0.3"]);
  if (faulty && ticks === 200) deriveKey();
  if (ticks === 300) clearInterval(timer);
}, 4);
