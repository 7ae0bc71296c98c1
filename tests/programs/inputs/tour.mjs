// Node's workers, thread pool, WebAssembly traps, processes, signals and sockets.
import { execFileSync, spawn } from "node:child_process";
import { createHash, pbkdf2 } from "node:crypto";
import { lookupService } from "node:dns/promises";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer, get } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { gunzip, gzip } from "node:zlib";

const rows = JSON.stringify(Array.from({ length: 200000 }, (_, id) => ({ id, name: `row ${id}` })));
await writeFile("rows.gz", await promisify(gzip)(rows));
console.log(createHash("sha256").update(await promisify(gunzip)(await readFile("rows.gz"))).digest("hex"));
console.log((await promisify(pbkdf2)("word", "salt", 10000, 16, "sha512")).toString("hex"));

const work = `const { parentPort, workerData } = require("node:worker_threads");
    parentPort.postMessage(Array.from({ length: 2000 }, () => Buffer.alloc(10000, workerData)[9]).length * workerData);`;
console.log(await Promise.all([1, 2, 3].map((workerData) => once(new Worker(work, { eval: true, workerData }), "message"))));

// (module (memory 1) (func (export "f") (param i32) (result i32) (i32.load (local.get 0))))
// V8 finds a load beyond the memory by SIGSEGV.
const binary = Buffer.from("0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b", "hex");
const { f: load } = (await WebAssembly.instantiate(binary)).instance.exports;
for (const address of [0, 1 << 20]) {
    try {
        console.log(load(address));
    } catch (trap) {
        console.log(trap.message);
    }
}

console.log(execFileSync(process.execPath, ["-p", "6 * 7"], { encoding: "utf8" }));
const echoer = spawn("cat");
echoer.stdin.write("running");
console.log(String(await once(echoer.stdout, "data")));
echoer.kill();
console.log(await once(echoer, "exit"));

const server = createServer((request, response) => response.end(request.url)).listen(0, "127.0.0.1");
await once(server, "listening");
const [response] = await once(get(`http://127.0.0.1:${server.address().port}/over/loopback`, { agent: false }), "response");
console.log(await text(response), await lookupService("127.0.0.1", 22));
for (const name of ["SIGUSR1", "SIGUSR2"]) {
    const received = once(process, name);
    process.kill(process.pid, name);
    console.log((await received)[0]);
}
server.close();
