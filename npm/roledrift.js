#!/usr/bin/env node
// Runs the program that this platform's optional dependency holds, and ends as it does.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { optionalDependencies } = require("./package.json");

function platform() {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform !== "linux") return name;
  process.report.excludeNetwork = true;
  return `${name}-${process.report.getReport().header.glibcVersionRuntime ? "glibc" : "musl"}`;
}

/** Exit 1 would read as a broken rule. */
function stop(why, remedy) {
  console.error(`error: ${why}\n  ${remedy}`);
  process.exit(2);
}

function program() {
  const name = `@roledrift/${platform()}`;
  if (!(name in optionalDependencies)) stop(`this package has no build for ${platform()}`, "build roledrift with cargo");
  try {
    return require.resolve(`${name}/roledrift${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    stop(`${name} is not installed`, "install roledrift again on this machine, with its optional dependencies");
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
// Windows gives Ctrl-C to both, and there `kill` would end the program before it has saved its samples.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => stop(`cannot start the program: ${error.message}`, "install roledrift again on this machine"));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
