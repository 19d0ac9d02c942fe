// @ts-check
// Packs the npm packages into a folder, and publishes nothing.
// Usage: node npm/pack.js OUT PLATFORM=BINARY…   such as linux-x64=target/release/trodden
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const here = path.dirname(fileURLToPath(import.meta.url));
const [out = '.', ...binaries] = process.argv.slice(2);
const { version, description, license, optionalDependencies } = JSON.parse(
  fs.readFileSync(`${here}/package.json`, 'utf8'),
);

/** @param {(folder: string) => void} fill */
function pack(fill) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'trodden-npm-'));
  ['LICENSE-APACHE', 'LICENSE-MIT'].forEach((name) => fs.copyFileSync(`${here}/../${name}`, `${folder}/${name}`));
  fill(folder);
  execFileSync('npm', ['pack', '--silent', '--pack-destination', path.resolve(out)], { cwd: folder, stdio: 'inherit' });
  fs.rmSync(folder, { recursive: true });
}

fs.mkdirSync(out, { recursive: true });
for (const given of binaries) {
  const [, system, cpu, binary = ''] = /^(\w+)-(\w+)=(.+)$/.exec(given) ?? [];
  const name = `@trodden/${system}-${cpu}`;
  if (!(name in optionalDependencies)) throw new Error(`${given} is for no platform of package.json`);
  pack((folder) => {
    const file = `${folder}/trodden${system === 'win32' ? '.exe' : ''}`;
    fs.copyFileSync(binary, file);
    fs.chmodSync(file, 0o755);
    fs.writeFileSync(
      `${folder}/package.json`,
      JSON.stringify({ name, version, description, license, os: [system], cpu: [cpu] }),
    );
  });
}
pack((folder) =>
  ['package.json', 'trodden.js'].forEach((name) => fs.copyFileSync(`${here}/${name}`, `${folder}/${name}`)),
);
