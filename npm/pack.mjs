// Packs built programs for npm: one tarball for each, and one that depends on them all.
//
//   node npm/pack.mjs FOLDER RUST_TARGET=PROGRAM…

import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const PLATFORMS = {
  "x86_64-unknown-linux-gnu": ["linux", "x64", "glibc"],
  "aarch64-unknown-linux-gnu": ["linux", "arm64", "glibc"],
  "x86_64-unknown-linux-musl": ["linux", "x64", "musl"],
  "aarch64-unknown-linux-musl": ["linux", "arm64", "musl"],
  "x86_64-apple-darwin": ["darwin", "x64"],
  "aarch64-apple-darwin": ["darwin", "arm64"],
  "x86_64-pc-windows-msvc": ["win32", "x64"],
};

const own = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));
const [folder, ...words] = process.argv.slice(2);
const builds = words.map((word) => word.split(/=(.*)/));
if (!builds.length || builds.some(([target, program]) => !PLATFORMS[target] || !program)) {
  console.error(`usage: node npm/pack.mjs FOLDER TARGET=PROGRAM…\ntargets: ${Object.keys(PLATFORMS).join(", ")}`);
  process.exit(2);
}

const main = JSON.parse(readFileSync(own("npm/package.json"), "utf8"));
const [, version] = readFileSync(own("Cargo.toml"), "utf8").match(/^version = "(.+)"/m);
// npm accepts a package's provenance only if the package names the repository that built it.
const { GITHUB_SERVER_URL, GITHUB_REPOSITORY } = process.env;
const repository = GITHUB_REPOSITORY && { type: "git", url: `git+${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}.git` };

function pack(manifest, [programName, program], ...more) {
  const stage = mkdtempSync(join(tmpdir(), "roledrift-npm-"));
  try {
    writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, version, license: main.license, repository }, null, 2));
    for (const file of ["LICENSE-APACHE", "LICENSE-MIT", ...more]) copyFileSync(own(file), join(stage, file));
    copyFileSync(program, join(stage, programName));
    chmodSync(join(stage, programName), 0o755);
    execFileSync("npm", ["pack", "--loglevel=warn", "--pack-destination", resolve(folder)], { cwd: stage, stdio: "inherit" });
  } finally {
    rmSync(stage, { recursive: true });
  }
}

mkdirSync(folder, { recursive: true });
const optionalDependencies = {};
for (const [target, program] of builds) {
  const [[os, cpu, libc], platform] = [PLATFORMS[target], PLATFORMS[target].join("-")];
  const name = `@roledrift/${platform}`;
  // Yarn would otherwise keep the program in a zip file, where it cannot run.
  const manifest = { name, description: `The roledrift program for ${platform}`, os: [os], cpu: [cpu], libc: libc && [libc], preferUnplugged: true };
  pack(manifest, [os === "win32" ? "roledrift.exe" : "roledrift", program]);
  optionalDependencies[name] = version;
}
pack({ ...main, optionalDependencies }, ["roledrift.js", own("npm/roledrift.js")], "README.md");
