/** Headless Chromium and real servers. THRONG and CHROMIUM name the two programs. */

import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const throng = process.env.THRONG ?? here("../../../target/debug/throng");

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}

/** `throng` with a verb that serves, until the test ends. */
export async function start(t, args, [http, quic] = ["127.0.0.1:0", "127.0.0.1:0"]) {
  const child = spawn(throng, [...args, "--http", http, "--listen", quic], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill());
  const addresses = [];
  for await (const line of createInterface(child.stdout)) {
    addresses.push(...(line.match(/127\.0\.0\.1:\d+/) ?? []));
    if (addresses.length === 2) return { child, addresses };
  }
  throw new Error("the server did not start");
}

/** A folder that lasts until the test ends. A server may still be writing to it then. */
export function newFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "throng-"));
  t.after(() => rmSync(folder, { recursive: true, maxRetries: 10 }));
  return folder;
}

/** A key's file, and a way to make its tokens. */
export function newKey(t) {
  const key = join(newFolder(t), "key");
  execFileSync(throng, ["token", "--new-key", key]);
  const tokenFor = (role) =>
    execFileSync(throng, ["token", "--key", key, "--role", role], { encoding: "utf8" });
  return { key, tokenFor };
}
