// Codes from an authenticator.
import { createHash, createHmac } from 'node:crypto';
import { allowMoreTime, fail, pause, secret } from './common';
import { claim, runFile } from './workers';

export const authenticator = (key: string) => async () => secret('code', await authenticatorCode(key));

/** RFC 6238. Servers refuse a code that has been used or has run out on its way, so those are waited out. */
async function authenticatorCode(key: string): Promise<string> {
  const settings = /^\s*otpauth:/i.test(key) ? new URL(key).searchParams : new URLSearchParams({ secret: key });
  const secret = (settings.get('secret') ?? '').replace(/[\s=-]/g, '').toUpperCase();
  if (!/^[A-Z2-7]+$/.test(secret)) fail('The authenticator key is neither base32 nor an otpauth: address');
  const [digits, length] = [Number(settings.get('digits') ?? 6), Number(settings.get('period') ?? 30) * 1000];
  let period = Math.floor((Date.now() + 2000) / length);
  while (!claim(runFile(`code ${createHash('sha256').update(secret).digest('hex').slice(0, 8)} ${period}`))) period++;
  const wait = Math.max(0, period * length - Date.now());
  allowMoreTime(wait);
  await pause(wait);

  const bits = secret.replace(/./g, (c) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(c).toString(2).padStart(5, '0'));
  const bytes = Uint8Array.from(bits.match(/.{8}/g) ?? [], (byte) => parseInt(byte, 2));
  const counter = period.toString(16).padStart(16, '0');
  const hmac = createHmac(settings.get('algorithm') ?? 'sha1', bytes);
  const hash = hmac.update(counter, 'hex').digest();
  const number = hash.readUInt32BE(hash.readUInt8(hash.length - 1) & 0xf) & 0x7fffffff;
  return String(number % 10 ** digits).padStart(digits, '0');
}
